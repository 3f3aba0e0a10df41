"""Choose a phase's kind from the wording of its tasks. If that is unclear it is `code`, which proves the most."""

import re
from typing import Literal

from keepcoding.domain.paths import is_prose
from keepcoding.ecosystems.paths import is_source
from keepcoding.workflow.plans.importing.mentions import is_test_path

Kind = Literal["code", "maintenance", "tests", "non-code"]

_PREFIX = re.compile(r"(?:[\s*:.)-]|\[\w{1,5}\]|T\d+|(?:step|task|phase) (?=\d)|\d)*+", re.IGNORECASE)
_QUALIFIERS = r"(?:(?!(?:and|with|to|for|in)\b)[\w/-]+ ){0,4}?"
_WORDINGS = {
    "check": r"(?:final )?checkpoint(?:\s*$|\s*[-:(\d\u2013\u2014])|commit(?: (?:the |your )?(?:changes|work|it))?\W*$"
    r"|(?:verification|validation|checks?)\W*$|final (?:verification|validation|checks?|test run)\b"
    r"|(?:verify|check) (?:all |the )*(?:tests|build)\W*$"
    r"|(?:make sure|ensure|verify) (?:that )?(?:nothing|everything)\b"
    r"|(?:re-?run|run|execute)\b.*\b(?:tests?|suite|lint\w*|type.?check|build|pytest|checks?|verification|pass\w*|fails?)\b"
    r"|(?:verify|confirm|ensure|make sure|check)\b.*\b(?:tests?|suite|lint|build|ci)\b.*\b(?:pass|green|succe|fail)",
    "tests": rf"(?:write|add|create|implement|extend|update) {_QUALIFIERS}tests?"
    r"(?:\W*$|:| \(| (?:for|of|in|that|to|cases|\w+ing)\b)"
    r"|test (?:the|that|all)\b"
    r"|(?:(?:unit|integration|contract|e2e|end-to-end|property) tests?|tests|testing)(?:\W*$|:| for\b)",
    "docs": rf"document (?:the|how|all|new|`)|(?:update|write|add|create) {_QUALIFIERS}`?"
    r"(?:readme|docs|documentation|changelog|guide|[\w/.-]+\.md)\b(?!\s+(?:page|viewer|endpoint|generator|pars))"
    r"|(?:docs|documentation)\W*$|(?:research|investigate|decide)\b",
    "maintenance": r"(?:refactor(?:ing)?|reformat|upgrade|bump|clean ?up|tidy|polish)\b|(?:rename|run) `"
    r"|(?:remove|delete) (?:the )?(?:dead|unused|deprecated)\b|install\b.*\b(?:dependenc|packages)"
    r"|(?:set ?up|create|initiali[sz]e|scaffold) (?:[\w.]+ ){0,2}(?:project|repository)(?:\W*$| (?:structure|with)\b)"
    r"|(?:configure|set ?up) (?:lint|format|ci\b|eslint|prettier|ruff)",
}
_MORE_WORK = re.compile(r"(?:\band|\bthen|[,;]) (?:implement|add|build|create|support)\b", re.IGNORECASE)
_FIXES = re.compile(r"\b(?:fix|resolve)", re.IGNORECASE)


def kind_of(title: str, headlines: list[str], listed: list[str], mentioned: list[str]) -> Kind:
    """`listed` are the paths that the plan says will change, and `mentioned` are all that its text names."""
    if listed and all(map(is_prose, listed)):
        return "non-code"
    wordings, named = set(map(_wording, headlines)), _wording(title)
    changes_product = any(is_source(path) and not is_test_path(path) for path in listed)
    if named == "docs" and not any(map(is_source, mentioned)):
        return "non-code"
    if not _adds_behaviour(headlines):
        if named == "maintenance":
            return "maintenance"
        if (named == "tests" and not changes_product) or (listed and all(map(is_test_path, listed))):
            return "tests"
    if "code" in wordings:
        return "maintenance" if listed and not any(map(is_source, listed)) else "code"
    if wordings == {"check"}:
        return "maintenance" if any(map(_FIXES.search, headlines)) else "non-code"
    wordings.discard("check")
    if wordings == {"tests"}:
        return "code" if changes_product else "tests"
    return "non-code" if wordings == {"docs"} and not any(map(is_source, mentioned)) else "maintenance"


def _wording(headline: str) -> str:
    prefix = _PREFIX.match(headline)
    words = headline[prefix.end() if prefix else 0 :].replace("**", "").removesuffix(" (optional)")[:300]
    if _MORE_WORK.search(words):
        return "code"
    return next((name for name, form in _WORDINGS.items() if re.match(form, words, re.IGNORECASE)), "code")


def _adds_behaviour(headlines: list[str]) -> bool:
    return any(
        _wording(each) == "code" and re.search(r"(?i)\b(?:implement|add|create|build|support)\b", each)
        for each in headlines
    )
