"""What a JavaScript test file can do to the others of its process, as far as reading it can tell."""

import re
from collections import Counter

_FOCUSED = re.compile(
    r"""^(?![ \t]*(?://|\*))[^\n]{0,80}?(?:(?<![\w$.])(?:it|test|describe|context|suite|specify|tape|t)\.only\("""
    r"""|tape["']\)\.only\(|(?<![\w$.])f(?:it|describe)\(["'`][^\n]{0,200}(?:=>|\bfunction\b))""",
    re.MULTILINE,
)
_STUB = re.compile(r"\b(?:stub|spyOn|mock\.method|replace(?:Getter)?)\(\s*([\w$]+)")
_FAR_REACHING = re.compile(
    r"\bonly\b[\"'`\]]*\s*[(:]|\.only\b|\bf(?:it|describe)\(|\brequire\.cache\b"
    r"|\bprocess\.(?:exit|reallyExit|abort|kill|on|once|prependListener)"
    # At the margin, these hold for every file.
    r"|^(?:(?:before|after)(?:Each|All)?|setup|suiteSetup)\(|^(?:\w+ \w+ = )?(?:sinon|td)\.",
    re.MULTILINE,
)
_IMPORTED = re.compile(r"\b(?:const|let|var|import) +([\w$*{}, \n]{1,500}?) *(?:= *require\(|from\b)")
_ASSIGNED = re.compile(
    r"(?<![\w$.])(require\([^()\n]{1,200}\)|[\w$]++)(?:\.[\w$]++|\[[^\]\n]{1,200}\]){1,10}\s*=(?![=>])"
    r"|\bObject\.(?:assign|definePropert\w+)\(\s*([\w$]+)"
)


def effects_of(text: str) -> Counter[str]:
    """Whatever may outlast the test that does it."""
    shared = {"require", "global", "globalThis", *re.findall(r"[\w$]+", " ".join(_IMPORTED.findall(text)))}
    patched = (
        found[0] for found in _ASSIGNED.finditer(text) if (found[1] or found[2]).partition("(")[0] in shared
    )
    stubbed = [] if re.search(r"restore|reset", text) else _STUB.findall(text)
    return Counter([*patched, *filter(shared.__contains__, stubbed), *_FAR_REACHING.findall(text)])


def focused_tests(text: str) -> int:
    return len(_FOCUSED.findall(text))
