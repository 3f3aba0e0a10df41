"""Validate the shape of entities, claims and runs. The fast path imports this."""

from __future__ import annotations

import re
from itertools import chain
from operator import itemgetter

from keepcoding.claims.findings import GraphFinding, shown
from keepcoding.claims.home import FILES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from keepcoding.claims.encoding import Record

CODES = {"entities": "GK110", "claims": "GK120", "runs": "GK130"}
VERDICTS = ("passed", "failed", "inconclusive", "aborted")

_PATH = r"evidence(?:/(?!\.\.?(?:[/#]|\Z))[^\s\ufeff#/]++)++"
_LEAP_YEAR = r"(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)"
_DAY = r"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"


class Rule:
    """A check of one value. If `test` raises TypeError, the value has the wrong type and is not allowed."""

    __slots__ = ("expected", "test")

    def __init__(self, expected: str, test: Callable[[Any], object]) -> None:
        self.expected = expected
        self.test = test

    def allows(self, value: object) -> bool:
        return self.allows_all([value])

    def allows_all(self, values: list[Any]) -> bool:
        try:
            return all(map(self.test, values))
        except TypeError:
            return False


class _DistinctRule(Rule):
    """Run ids, predicates, times and numbers repeat, so each distinct value is checked once."""

    def allows_all(self, values: list[Any]) -> bool:
        try:
            return all(map(self.test, set(values)))
        except TypeError:
            return False


def _pattern(expected: str, pattern: str) -> Rule:
    return _DistinctRule(expected, re.compile(pattern).fullmatch)


class _NumberRule(_DistinctRule):
    def allows_all(self, values: list[Any]) -> bool:
        return set(map(type, values)) <= {int, float} and super().allows_all(values)


class _SetRule(Rule):
    def __init__(self, member: Rule) -> None:
        super().__init__(
            f"an array with no repeats, each {member.expected}",
            lambda values: type(values) is list and len(set(values)) == len(values),
        )
        self._member = member

    def allows_all(self, values: list[Any]) -> bool:
        return super().allows_all(values) and self._member.allows_all(list(chain.from_iterable(values)))


TEXT = Rule("text that is not empty", str.__len__)
SLUG = _pattern("a slug such as has_status", r"[a-z0-9]++(?:_[a-z0-9]++)*+")
CLAIM_ID = _pattern("a claim id such as claim_0a1b2c3d", r"claim_[0-9a-f]{8}")
RUN_ID = _pattern("a run id such as run_2026-01-31-a", r"run_[0-9]{4}-[0-9]{2}-[0-9]{2}-[a-z0-9][a-z0-9_-]*")
TIME = _pattern(
    "a real UTC time such as 2026-01-31T09:30:00Z",
    rf"(?:[0-9]{{4}}-{_DAY}|{_LEAP_YEAR}-02-29)T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]Z",
)
PATH = _pattern("a path such as evidence/a.log, with no space, # or dot segment", _PATH)
REF = _pattern("a reference such as evidence/a.log#L1-L3, with no dot segment", _PATH + r"#L[0-9]+-L[0-9]+")
_EXIT_CODE = _NumberRule("a whole number from 0 to 255", lambda n: 0 <= n <= 255 and n == int(n))
_CONFIDENCE = _NumberRule("a number from 0 to 1", lambda n: 0 <= n <= 1)
_OBJECT = Rule("an object", lambda value: type(value) is dict)
_VERDICT = Rule("one of " + ", ".join(VERDICTS), VERDICTS.__contains__)


class Shape:
    """The fields of one kind of object, in the order that they are written."""

    def __init__(self, optional: tuple[str, ...] = (), /, **fields: Rule) -> None:
        self.fields = fields
        self.required = fields.keys() - optional

    def fits_all(self, records: list[Any]) -> bool:
        """Check all records one field at a time, which keeps the loops over a large graph in C code."""
        if not set(map(type, records)) <= {dict}:
            return False
        if not all(self.required <= set(keys) <= self.fields.keys() for keys in set(map(tuple, records))):
            return False
        return all(rule.allows_all(self._values(name, records)) for name, rule in self.fields.items())

    def _values(self, name: str, records: list[Record]) -> list[Any]:
        holders = records if name in self.required else [record for record in records if name in record]
        return list(map(itemgetter(name), holders))

    def problems(self, record: Record, within: str = "") -> Iterator[str]:
        for name, rule in self.fields.items():
            if name not in record:
                if name in self.required:
                    yield f"{within}{name} is missing"
            elif not rule.allows(record[name]):
                yield f"{within}{name} must be {rule.expected}, not {shown(record[name])}"
        for name in record:
            if name not in self.fields:
                yield f"{shown(within + name)} is not a known field"


SHAPES = {
    "entities": Shape(
        ("source_docs",),
        id=SLUG,
        type=SLUG,
        aliases=_SetRule(TEXT),
        source_docs=_SetRule(REF),
        first_seen=TIME,
    ),
    "claims": Shape(
        ("confidence", "supersedes"),
        id=CLAIM_ID,
        subject=TEXT,
        predicate=SLUG,
        object=TEXT,
        source=_OBJECT,
        produced_by=RUN_ID,
        created=TIME,
        confidence=_CONFIDENCE,
        supersedes=CLAIM_ID,
    ),
    "runs": Shape(
        ("task", "ended", "verdict"),
        id=RUN_ID,
        started=TIME,
        tool=TEXT,
        evidence=_SetRule(PATH),
        claims_written=_SetRule(CLAIM_ID),
        task=TEXT,
        ended=TIME,
        verdict=_VERDICT,
    ),
}
SOURCES = {
    "tool_output": Shape(kind=TEXT, command=TEXT, exit_code=_EXIT_CODE, ref=REF, captured=TIME),
    "inference": Shape(kind=TEXT, basis=TEXT),
}
SOURCE_KIND = Rule("tool_output or inference", SOURCES.__contains__)


def schema_findings(kind: str, records: object) -> list[GraphFinding]:
    code, path = CODES[kind], FILES[kind]
    if not isinstance(records, list):
        return [GraphFinding(code, path, "must hold an array", path)]
    if _all_well_formed(kind, records):
        return []
    findings, seen = [], set()
    for position, record in enumerate(records):
        problems = list(record_problems(kind, record))
        name = record.get("id") if isinstance(record, dict) else None
        if not TEXT.allows(name):
            name = f"{path}, record {position + 1}"
        elif name in seen:
            problems.append("id is used by an earlier record too")
        seen.add(name)
        findings += [GraphFinding(code, str(name), problem, path) for problem in problems]
    return findings


def record_problems(kind: str, record: object) -> Iterator[str]:
    if not isinstance(record, dict):
        yield f"must be an object, not {shown(record)}"
        return
    yield from SHAPES[kind].problems(record)
    if kind == "runs":
        yield from _closing_problems(record)
    elif kind == "claims" and isinstance(source := record.get("source"), dict):
        if SOURCE_KIND.allows(source.get("kind")):
            yield from SOURCES[source["kind"]].problems(source, "source.")
        else:
            yield f"source.kind must be {SOURCE_KIND.expected}, not {shown(source.get('kind'))}"
        if _is_certain_inference(record):
            yield "confidence must be below 1 for an inference"


def _all_well_formed(kind: str, records: list[Any]) -> bool:
    if not SHAPES[kind].fits_all(records) or len({record["id"] for record in records}) != len(records):
        return False
    if kind == "runs":
        return not any(problem for run in records for problem in _closing_problems(run))
    if kind == "claims":
        sources = list(map(itemgetter("source"), records))
        by_kind = {name: [source for source in sources if source.get("kind") == name] for name in SOURCES}
        return (
            sum(map(len, by_kind.values())) == len(sources)
            and all(shape.fits_all(by_kind[name]) for name, shape in SOURCES.items())
            and not any(map(_is_certain_inference, records))
        )
    return True


def _is_certain_inference(claim: Record) -> bool:
    return bool(claim.get("confidence") == 1 and claim["source"].get("kind") == "inference")


def _closing_problems(run: Record) -> Iterator[str]:
    if ("ended" in run) != ("verdict" in run):
        missing = "verdict" if "ended" in run else "ended"
        yield f"{missing} is missing: a closed run has both ended and verdict"
    elif TIME.allows_all([run.get("started"), run.get("ended")]) and run["ended"] < run["started"]:
        yield f"ended ({run['ended']}) is before started ({run['started']})"


def recordable_exit_code(exit_code: int) -> int:
    """Return 255 for an exit code that the format cannot hold, as after a signal or on Windows."""
    return exit_code if _EXIT_CODE.allows(exit_code) else 255


def slug(text: str, limit: int = 48) -> str:
    """Return the nearest slug. It is empty for text with no Latin letter or digit."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:limit].strip("_")
