"""Find the comments and attributes that switch a check off, and tell the new ones from those that only moved."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from keepcoding.ecosystems.checks import CheckRules, rules_for
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.source import editor_for

_MIN_SIMILARITY = 0.5
_MAX_COMPARED = 100
_MIN_WORDS_OF_A_REASON = 2
_NEXT_CODE = re.compile(r"(?:[ \t]*(?:#|//|/\*|@|(?=\r?\n)).*\n){0,10}(.*)")


class Suppression(NamedTuple):
    path: str
    start: int
    end: int
    line: int
    text: str
    target: str  # the code on its line, or else on the next line that has code
    is_narrow: bool  # It covers little, names its rule and gives a reason.
    before: str = ""  # the suppression that this code had at `start`

    @property
    def words(self) -> str:
        return "".join(self.text.split())


def new_suppressions(old: Mapping[str, str], new: Mapping[str, str]) -> list[Suppression]:
    """Compare the texts of the changed files. A suppression is old if its code was only moved or edited."""
    before, after = ([each for file in texts.items() for each in _find(*file)] for texts in (old, new))
    gone, added = _without(before, after), _without(after, before)
    found = []
    for each in added:
        # The same file is the likeliest origin, and among its suppressions the same text.
        gone.sort(key=lambda other: (other.path != each.path, other.words != each.words))
        targets = [other.target for other in gone[:_MAX_COMPARED]]
        close = get_close_matches(each.target, targets, 1, _MIN_SIMILARITY)
        earlier = gone.pop(targets.index(close[0])) if close else None
        if earlier is None or earlier.words != each.words:
            found.append(each._replace(before=earlier.text if earlier else ""))
    return found


def without_suppressions(text: str, suppressions: Iterable[Suppression]) -> str:
    """Undo these suppressions of one file, in a way that gives a formatter nothing to report."""
    for each in sorted(suppressions, reverse=True):
        head, tail = text[: each.start], text[each.end :]
        if each.before:
            text = head + each.before + tail
        elif head.rpartition("\n")[2].strip():
            text = head.rstrip(" \t") + tail
        elif tail.partition("\n")[0].strip():
            text = head + tail.lstrip(" \t")
        else:
            text = head + _placeholder(each) + tail
    return text


def _placeholder(suppression: Suppression) -> str:
    """Return a comment of the same style, since a file may hold several languages."""
    for opening, closing in (("/*", "*/"), ("<!--", "-->")):
        if suppression.text.startswith(opening):
            return f"{opening} Removed. {closing}"
    comment = rules_for(suppression.path).comment
    return comment and f"{comment} Removed."


def _without(these: list[Suppression], others: list[Suppression]) -> list[Suppression]:
    """Return those of `these` that have no identical partner in `others`. A partner in the same file comes first."""
    partners = Counter((each.words, each.target) for each in others)
    places = {(each.path, each.words, each.target) for each in others}
    rest = []
    for each in sorted(these, key=lambda each: (each.path, each.words, each.target) not in places):
        partners[each.words, each.target] -= 1
        if partners[each.words, each.target] < 0:
            rest.append(each)
    return sorted(rest)


def _find(path: str, text: str) -> list[Suppression]:
    rules = rules_for(path)
    if not any(re.search(each, text, re.M) for each in (rules.suppression, rules.attribute)):
        return []
    if ecosystem_of(path).source.editor:
        comments = editor_for(path).comment_spans(text)
    else:
        comments = [found.span() for found in re.finditer(rules.any_comment, text)]
    spans = [span for span in comments if re.search(rules.suppression, text[slice(*span)])]
    for found in re.finditer(rules.attribute, text):
        is_in_string = _line_before(text, found.start()).count('"') % 2
        if not is_in_string and not any(start < found.start() < end for start, end in [*comments, *spans]):
            spans = [span for span in spans if not found.start() <= span[0] < found.end()] + [found.span()]
    return [_describe(path, text, start, end, rules) for start, end in spans]


def _describe(path: str, text: str, start: int, end: int, rules: CheckRules) -> Suppression:
    own = text[start:end].rstrip()
    end = start + len(own)
    head, tail = _line_before(text, start), text[end : end + 2000]
    beside, _, below = tail.partition("\n")
    code, _, remark = beside.partition(rules.comment or "\n")
    next_code = _NEXT_CODE.match(below)
    target = f"{head}{code}".strip(" \t\r{}") or (next_code[1].strip() if next_code else "")
    # A stand-in for the code lets a pattern ask for a comment that follows code.
    rest, count = re.subn(rules.narrow, " ", f"_ {own}" if head.strip() else own)
    is_wide = any(re.search(each, rest) for each in (rules.suppression, rules.attribute))
    above = _line_before(text, max(start - len(head) - 1, 0)).strip()
    if rules.comment and above.startswith(rules.comment) and not re.search(rules.suppression, above):
        remark += "" if above.startswith(("///", "//!", "#!")) else f" {above}"  # These explain nothing.
    has_reason = len(re.findall(r"[^\W\d_]{2,}", f"{rest} {remark}")) >= _MIN_WORDS_OF_A_REASON
    is_narrow = bool(count and has_reason and not is_wide and not re.search(rules.wide_targets, target))
    return Suppression(path, start, end, text.count("\n", 0, start) + 1, own, target[:200], is_narrow)


def _line_before(text: str, position: int) -> str:
    return text[text.rfind("\n", 0, position) + 1 : position]
