"""Score how vague a phase's goal is, to tell when the work must rest on an assumption. English only."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from keepcoding.domain.text import one_line

HIGH = 4
_MAX_CHARACTERS = 4000
_SUBJECT_WORDS_PER_POINT = 4


class _VagueWords(NamedTuple):
    name: str
    weight: int
    pattern: str


_KINDS = (
    _VagueWords(
        "leaves the way open",
        2,
        r"somehow|whatever|appropriately|accordingly|as (?:needed|appropriate|necessary|you see fit)"
        r"|(?:if|where) (?:needed|appropriate|necessary|possible)|and so on|etc|or so|more or less|maybe|perhaps",
    ),
    _VagueWords(
        "no stated amount",
        2,
        r"various|several|some|a few|a bit|a bunch|a lot|lots|many|misc|miscellaneous|assorted|somewhat",
    ),
    _VagueWords("names nothing", 2, r"things?|stuff|something|anything|everything"),
    _VagueWords(
        "no measure",
        2,
        r"better|nice(?:r|ly)?|good|great|cleaner|robust|reasonabl[ey]|sensibl[ey]|user.friendly",
    ),
    _VagueWords(
        "vague verb",
        1,
        r"improve|handle|enhance|optimi[sz]e|polish|tweak|clean ?up|tidy|deal with|sort out|look into|properly",
    ),
    # Later in a sentence a pronoun usually has something to point back to.
    _VagueWords("points at nothing", 1, r"it|them|this|that|these|those"),
)
_PRONOUNS = _KINDS[-1]
_CONCRETE = re.compile(
    r"`[^`]+`|\"[^\"]+\"|(?<![^\s`\"])\S*"  # only from the start of a word, or a long one takes seconds
    r"(?:\w[/_]\w|\w\.[a-z]{1,5}\b(?<!e\.g)(?<!i\.e)|\w\(|\w::?\w|[a-z][A-Z]|[A-Z]{2}[a-z]|\d|--\w)\S*"
)
_FILLER = frozenset(
    """a an the and or of in on to for with so as up out all more is are be it its them this that these those there
    do make fix update change get add work works please just also then other general overall
    code codebase app project system part parts issue issues problem problems case cases""".split()  # noqa: SIM905
)
_ONLY_TESTS_PASS = re.compile(
    r"(?:(?:all|the|unit|existing) )*(?:tests?|test suite|checks?|ci|it|everything)"
    r"(?: (?:still|all|should|must|is|are))* (?:pass(?:es|ing)?|green|works?)\W*",
    re.IGNORECASE,
)


class Vagueness(NamedTuple):
    words: str
    why: str


@dataclass(frozen=True)
class Ambiguity:
    score: int
    found: list[Vagueness]

    @property
    def high(self) -> bool:
        return self.score >= HIGH

    @property
    def explanation(self) -> str:
        return ", ".join(f'"{each.words}" ({each.why})' for each in self.found)


def ambiguity_of(goal: str, done_when: Sequence[str]) -> Ambiguity:
    """Score a goal. Vague words raise the score; paths, names, numbers and a detailed subject lower it."""
    prose, concrete = _CONCRETE.subn(" name ", one_line(goal, _MAX_CHARACTERS))
    prose, score, found = prose.lower(), 0, []
    for kind in _KINDS:
        pattern = re.compile(rf"(?<![\w-])(?:{kind.pattern})(?![\w-])")
        matches = [
            each
            for each in pattern.finditer(prose)
            if kind is not _PRONOUNS or not _subject(prose[: each.start()])
        ]
        for words in dict.fromkeys(each[0] for each in matches):
            score += kind.weight
            found.append(Vagueness(words, kind.name))
        prose = pattern.sub(" ", prose)
    subject = _subject(prose)
    if found and not subject:
        score += 1
    if found and not concrete and all(map(_ONLY_TESTS_PASS.fullmatch, done_when)) and done_when:
        score += 1
        found.append(Vagueness(done_when[0], "all that doneWhen asks"))
    return Ambiguity(max(0, score - 2 * concrete - len(subject) // _SUBJECT_WORDS_PER_POINT), found)


def _subject(prose: str) -> set[str]:
    """Return the words that say what the work is about."""
    return set(re.findall(r"\w{2,}", prose)) - _FILLER
