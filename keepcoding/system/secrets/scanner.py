"""Find and mask secrets, offline: the user's known secrets, Kingfisher's rules, and a few patterns of our own."""

import binascii
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import NamedTuple

from keepcoding.domain.credentials import is_trivial, names_a_secret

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
_PLAINLY_FAKE = re.compile(r"fake|dummy|test|example|placeholder|change.?me", re.IGNORECASE)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\n|[\s\"'+,])*+(?:(?:Proc-Type|DEK-Info).*\s+)*"
    r"(?P<body>(?:[A-Za-z0-9+/=]{20,}+(?:\\n|[\s\"',])*+)+(?:[A-Za-z0-9+/=]+(?=(?:\\n|\s)+-----END))?)"
)
# Kingfisher reports these only beside their other half, or only when a checksum holds.
_VENDOR_TOKEN = re.compile(
    r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{36,255}|sk-(?:proj|ant)-[\w-]{32,300}|hf_[A-Za-z]{34})\b"
)

_BASE64 = re.compile(
    r"(?<![A-Za-z0-9+/])(?=[a-z0-9+/]{0,40}[A-Z])[A-Za-z0-9+/]{8,20000}+={0,2}+(?![A-Za-z0-9+/=])"
)
_LABEL = re.compile(
    r"""(?:(?P<basic>\bBasic) +|(?P<name>[\w.-]+)["']?[ \t]*[:=][ \t]*["']?)$""", re.IGNORECASE
)
_KUBERNETES_SECRET = re.compile(r"""\bkind["']?: *["']?Secret\b""")

# Loading Kingfisher's rules is the slowest step of a checkpoint, so these patterns skip it for plain text.
_LONG_WORD = re.compile(r"[A-Za-z0-9+=_-]{16,}")
_CREDENTIAL_SHAPE = re.compile(
    r"://[^\s/@]{1,200}@|(?:pass|pwd|secret|token|key|auth|bearer)[\w\"' ]{0,20}[:= ][\"' ]*[^\s\"'()]{0,40}\d",
    re.IGNORECASE,
)


class KnownSecret(NamedTuple):
    value: str
    name: str  # of the variable
    source: str  # the file's path, or "the environment"

    def positions_in(self, text: str) -> list[int]:
        """A short value counts only as a whole word, because it could be part of a longer one by chance."""
        if self.value not in text:
            return []
        pattern = re.escape(self.value)
        if len(self.value) < 8:
            pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
        return [match.start() for match in re.finditer(pattern, text)]


class Secret(NamedTuple):
    rule: str
    value: str
    line: int
    known: KnownSecret | None = None

    @property
    def fingerprint(self) -> str:
        """Return a hash that identifies the secret in messages and allowlists without revealing it."""
        import hashlib  # slow to import

        return hashlib.sha256(self.value.encode(errors="replace")).hexdigest()[:12]

    @property
    def could_be_made_up(self) -> bool:
        """Return whether it is neither the user's own secret nor in a format that some service issues."""
        return self.rule.startswith(("assignment", "generic", "jwt", "private-key"))


# The function that locates the user's own secrets in a text. `git.known_secrets.secrets_of` sets it.
known_secrets: ContextVar[Callable[[str], list[tuple[KnownSecret, int]]]] = ContextVar(
    "known_secrets", default=lambda text: []
)


def find_secrets(text: str) -> list[Secret]:
    """Return each secret once for each line that it starts on, in order. Lines count from 1."""
    distinct: dict[int, list[Secret]] = {}
    for secret in _all_secrets(text):
        on_line = distinct.setdefault(secret.line, [])
        if not any(secret.value in other.value or other.value in secret.value for other in on_line):
            on_line.append(secret)
    return [secret for line in sorted(distinct) for secret in distinct[line]]


def mask_secrets(text: str) -> str:
    """Replace every secret, wherever it recurs. The number of lines stays the same."""
    for value in sorted({secret.value for secret in _all_secrets(text)}, key=len, reverse=True):
        text = text.replace(value, MASK + "\n" * value.count("\n"))
    return text


def _all_secrets(text: str) -> list[Secret]:
    known = []
    line, previous = 1, 0
    for secret, position in sorted(known_secrets.get()(text), key=lambda found: found[1]):
        line, previous = line + text.count("\n", previous, position), position
        known.append(Secret("known", secret.value, line, secret))
    return [*known, *_vendor_secrets(text), *_secrets_by_shape(text), *_encoded_secrets(text)]


def _encoded_secrets(text: str) -> Iterator[Secret]:
    """Yield the credentials that .npmrc, Docker, Kubernetes and HTTP's Basic scheme keep in base64."""
    is_kubernetes_secret = _KUBERNETES_SECRET.search(text)
    line, previous = 1, 0
    for match in _BASE64.finditer(text):
        if len(match[0]) % 4 or not (decoded := _decoded_text(match[0])):
            continue
        line, previous = line + text.count("\n", previous, match.start()), match.start()
        if inner := _all_secrets(decoded):
            yield inner[0]._replace(rule=f"{inner[0].rule}-base64", value=match[0], line=line)
        elif label := _LABEL.search(text, max(0, match.start() - 80), match.start()):
            name = label["name"] or "auth"
            if name.lower().endswith("auth"):  # the value is USER:PASSWORD
                decoded = decoded.partition(":")[2]
            # In a Kubernetes Secret, any value is secret unless its name says that it is a mere setting.
            is_secret = names_a_secret(f"secret_{name}" if is_kubernetes_secret else name)
            is_identifier = re.fullmatch(r"[A-Za-z][a-z]+([A-Z][a-z]+)*\d*", match[0])  # it decodes by chance
            if is_secret and not is_identifier and "://" not in decoded and not is_trivial(decoded):
                yield Secret("generic-base64", match[0], line)


def _decoded_text(encoded: str) -> str | None:
    try:
        text = binascii.a2b_base64(encoded).decode("ascii").strip()
    except ValueError:
        return None
    return text if "".join(text.split()).isprintable() else None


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
    from keepcoding.system.secrets.rules import scanner

    for finding in scanner().scan(text.encode(errors="replace")):
        rule = finding.rule_id.rpartition(".")[2]
        # `postgres:postgres@localhost` and the like appear in every tutorial and test set-up.
        harmless = rule.startswith("generic-api") or re.fullmatch(r"[a-z]{0,10}|.*EXAMPLE.*", finding.secret)
        is_fake = rule.startswith("generic") and _PLAINLY_FAKE.search(finding.secret)
        if finding.visible and not harmless and not is_fake:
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
    """Random text switches between letters, capitals and digits more often than words and identifiers do."""
    if _PLACEHOLDER.search(value) or not value.isascii() or _entropy(value) < 3.0:
        return False
    if re.fullmatch(r"[a-z_][a-z0-9_]*(\.[A-Za-z_]\w*)+", value):  # an attribute, such as self.auth.token_v2
        return False
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    return len(runs) >= 5 and sum(map(len, runs)) / len(runs) < (3.4 if re.search(r"\d", value) else 2.4)


def _entropy(value: str) -> float:
    return -sum(count / len(value) * math.log2(count / len(value)) for count in Counter(value).values())
