"""Find and mask secrets, offline: Kingfisher's rules, and one rule for secret-like assignments."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from keepcoding.system.secrets.rules import scanner

MASK = "[masked]"

_ASSIGNMENT = re.compile(
    r"""(?:secret|passw(?:or)?d|passphrase|[_-]pass|\bpwd|token|credentials?
           |(?:api|access|private|auth|signing|secret|encryption|master)[_-]?key)
        (?:[_-]?(?:key|base|value|prod|live|\d))?
        (?: ["']?\]?[ \t]*(?::[ \t]*(?:str|string|&str)[ \t]*)?(?::=|=>|[:=])  # NAME = or NAME: type =
          | ["'],(?=[ \t]*["'][^"']*["']\)) | > | (?-i:(?<=[A-Z]))[ \t] )[ \t]*  # getenv's default, XML, Docker's ENV
        (?: b?(["'`])(?P<quoted>[^\s"'`]{12,300})\1
          | (?P<bare>[\w+/=!#@%^*.-]{15,300}[\w=!#@%^*])(?=\.?(?:[\s;,&"'<]|$)) )
        | \bBearer[ \t]+(?P<bearer>[\w.~+/=-]{20,600})""",
    re.IGNORECASE | re.VERBOSE,
)
_PLACEHOLDER = re.compile(
    r"example|placeholder|change.?me|dummy|fake|sample|your[_-]|redacted|masked|test|xxxx|\*{3}|\.{3}|12345678|abcdefg"
    r"|\$\{|\{\{|%\(|^[$<{%/.]|://|^sha\d+[-:]",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\n|[\s\"'+,])*+(?:(?:Proc-Type|DEK-Info).*\s+)*"
    r"(?P<body>(?:[A-Za-z0-9+/=]{20,}+(?:\\n|[\s\"',])*+)+(?:[A-Za-z0-9+/=]+(?=(?:\\n|\s)+-----END))?)"
)
# Kingfisher reports these only beside their other half, or only when a checksum holds.
_VENDOR_TOKEN = re.compile(
    r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{36,255}|sk-(?:proj|ant)-[\w-]{32,300}|hf_[A-Za-z]{34})\b"
)

# Loading Kingfisher's rules takes longer than all else in a checkpoint, so plain text is spared it.
_LONG_WORD = re.compile(r"[A-Za-z0-9+=_-]{16,}")
_CREDENTIAL_SHAPE = re.compile(
    r"://[^\s/@]{1,200}@|(?:pass|pwd|secret|token|key|auth|bearer)[\w\"' ]{0,20}[:= ][\"' ]*[^\s\"'()]{0,40}\d",
    re.IGNORECASE,
)


class Secret(NamedTuple):
    rule: str
    value: str
    line: int

    @property
    def fingerprint(self) -> str:
        """Names the secret in messages and allowlists without giving it away."""
        return hashlib.sha256(self.value.encode(errors="replace")).hexdigest()[:12]


def find_secrets(text: str) -> list[Secret]:
    """Each secret once for each line that it starts on, in order. Lines count from 1."""
    found = [*_vendor_secrets(text), *_secrets_by_shape(text)]
    distinct: dict[int, list[Secret]] = {}
    for secret in found:
        known = distinct.setdefault(secret.line, [])
        if not any(secret.value in other.value or other.value in secret.value for other in known):
            known.append(secret)
    return [secret for line in sorted(distinct) for secret in distinct[line]]


def mask_secrets(text: str) -> str:
    """Replace every secret, wherever it recurs. The number of lines stays the same."""
    values = {secret.value for secret in (*_vendor_secrets(text), *_secrets_by_shape(text))}
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, MASK + "\n" * value.count("\n"))
    return text


def _could_hold_a_secret(text: str) -> bool:
    for word in set(_LONG_WORD.findall(text)):
        parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", word)
        mixed = re.search(r"\d[A-Za-z]|\d{6}|[a-z]{16}|[A-Z]{16}", word)
        if mixed or (len(parts) > 3 and sum(map(len, parts)) / len(parts) < 2.8):
            return True
    return any(len(found[0].split()[-1]) > 7 for found in _CREDENTIAL_SHAPE.finditer(text))


def _vendor_secrets(text: str) -> Iterator[Secret]:
    if not _could_hold_a_secret(text):
        return
    for finding in scanner().scan(text.encode(errors="replace")):
        rule = finding.rule_id.rpartition(".")[2]
        # `postgres:postgres@localhost` and the like stand in every tutorial and test set-up.
        harmless = rule.startswith("generic-api") or re.fullmatch(r"[a-z]{0,10}|.*EXAMPLE.*", finding.secret)
        if finding.visible and not harmless:
            yield Secret(rule, finding.secret, finding.location["line"])


def _secrets_by_shape(text: str) -> Iterator[Secret]:
    for rule, pattern in (
        ("private-key", _PRIVATE_KEY),
        ("vendor-token", _VENDOR_TOKEN),
        ("assignment", _ASSIGNMENT),
    ):
        line, position = 1, 0
        for match in pattern.finditer(text):
            line += text.count("\n", position, match.start())
            position = match.start()
            value = match[match.lastgroup or 0].rstrip()
            if rule == "assignment":
                if _looks_random(value):
                    yield Secret(rule, value, line)
            elif "EXAMPLE" not in value and _entropy(value) > 2.5:
                yield Secret(rule, value, line)


def _looks_random(value: str) -> bool:
    """Words, identifiers and placeholders change between letters, capitals and digits less often."""
    if _PLACEHOLDER.search(value) or not value.isascii() or _entropy(value) < 3.0:
        return False
    if re.fullmatch(r"[a-z_][a-z0-9_]*(\.[A-Za-z_]\w*)+", value):  # an attribute, such as self.auth.token_v2
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return len(runs) >= 5 and sum(map(len, runs)) / len(runs) < (3.4 if re.search(r"\d", value) else 2.4)


def _entropy(value: str) -> float:
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())
