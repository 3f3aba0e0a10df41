"""pytest reports a test as skipped if one of its subtests was. Only the source tells the two cases apart."""

import re
from xml.etree.ElementTree import Element

# A `with` line and all the lines that are indented further.
_SUBTEST = re.compile(
    r"^([ \t]++)with .*(?:subTest|subtests\.test)\(.*\n(?:\1[ \t)].*\n|[ \t]*\r?\n)*+", re.MULTILINE
)
_REASON = re.compile(r"""(?i:skip(?:test)?)\(\s*f?["']([^"'{%]{3,})""")


def is_skip_of_subtest(skipped: Element, path: str, source: str) -> bool:
    if skipped.get("type") != "pytest.skip" or "subtest" not in source.lower():
        return False
    blocks = list(_SUBTEST.finditer(f"{source}\n"))
    if place := re.match(r"(.*?):(\d{1,9}): ", skipped.text or ""):
        offset = sum(len(line) + 1 for line in source.split("\n")[: int(place[2]) - 1])
        is_same_file = place[1].replace("\\", "/").endswith(path.rpartition("/")[2])
        if is_same_file and any(block.start() < offset < block.end() for block in blocks):
            return True
    # For unittest's `skipTest`, pytest gives the line of the test. Then the reason must lead to a subtest.
    elsewhere = _SUBTEST.sub("", f"{source}\n")
    reasons = (reason for block in blocks for reason in _REASON.findall(block[0]) if reason not in elsewhere)
    return skipped.get("message", "").startswith(tuple(reasons))
