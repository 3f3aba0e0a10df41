"""What a checkpoint proved, and how each `doneWhen` item is proved."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from keepcoding.domain.model import Model
from keepcoding.domain.text import counted, one_line

RequirementState = Literal["open", "proved", "holds", "confirmed"]


def _is_empty(value: object) -> bool:
    return not value


class Requirement(Model):
    """One `doneWhen` item. It is matched by its text, so an amendment that rewords it opens it again."""

    text: str
    state: RequirementState = "open"
    # the id that it is linked to, if not a whole command
    test: str | None = Field(None, exclude_if=_is_empty)
    command: str | None = Field(None, exclude_if=_is_empty)  # what runs that test, or the linked command
    # the tests that went from red to green, or else that ran
    tests: list[str] = Field([], exclude_if=_is_empty)
    note: str | None = Field(None, exclude_if=_is_empty)  # the operator's, or why it is open

    @property
    def is_linked(self) -> bool:
        return bool(self.test or self.command)

    def judged(
        self, state: RequirementState, tests: Sequence[str] = (), note: str | None = None
    ) -> "Requirement":
        return self.model_copy(update={"state": state, "tests": list(tests), "note": note})


class PhaseProof(Model):
    """Functions are named as PATH::NAME."""

    # `proved`: something went from red to green. `tested`: new tests notice the code. `unbroken`: neither.
    outcome: Literal["proved", "tested", "unbroken", "approved"]
    # some of the tests; none if only an exit code tells
    red_to_green: list[str] = Field([], exclude_if=_is_empty)
    # This command fails on the code at `start` with `test_files`.
    command: str | None = Field(None, exclude_if=_is_empty)
    test_files: list[str] = Field([], exclude_if=_is_empty)
    # Inline tests lie in source files, so a replay lacks them.
    has_inline_tests: bool = Field(False, exclude_if=_is_empty)
    noticed: list[str] = Field([], exclude_if=_is_empty)
    unnoticed: list[str] = Field([], exclude_if=_is_empty)  # older functions, which are only listed
    not_tried: list[str] = Field([], exclude_if=_is_empty)
    untested: dict[str, str] = Field({}, exclude_if=_is_empty)  # the reason given for each

    @property
    def summary(self) -> str:
        noticed = f"The tests notice a knock-out of {counted(len(self.noticed), 'function')}."
        if self.outcome == "proved":
            what = ", ".join(self.red_to_green) or f"`{self.command}`"
            knockouts = noticed if self.noticed else "No knock-out was tried."
            return f"Proved: {one_line(what, 300)} failed on the code at `start`, and passes now. {knockouts}"
        if self.outcome == "tested":
            return f"The new tests ran. {noticed if self.noticed else 'They fail until the code is written.'}"
        if self.outcome == "approved":
            return "No test proves the goal; the operator's approval stands in for proof."
        return "Nothing broke; the goal is not proved."


def requirements_of(
    done_when: Sequence[str], known: Sequence[Requirement], all_passed: bool
) -> list[Requirement]:
    """Return the state of each item. A contract's only item needs no link, and holds once every phase has passed."""
    by_text = {each.text: each for each in known}
    default: RequirementState = "holds" if len(done_when) == 1 and all_passed else "open"
    found = (by_text.get(text) for text in done_when)
    # A phase's proof stood for the only item, and proves nothing in particular once there are several.
    usable = (
        each if each and (each.is_linked or each.state == "confirmed" or len(done_when) == 1) else None
        for each in found
    )
    return [
        each or Requirement(text=text, state=default) for text, each in zip(done_when, usable, strict=True)
    ]


def with_distinct_tests(requirements: Sequence[Requirement]) -> list[Requirement]:
    """Open each proved item that has no test of its own. Those with the fewest tests choose first."""
    taken: set[str] = set()
    without = []
    for each in sorted(
        (each for each in requirements if each.state == "proved"), key=lambda each: len(each.tests)
    ):
        own = next((test for test in each.tests if test not in taken), None)
        taken.add(own or "")
        without += [each] if own is None and each.is_linked else []
    note = "Its test already proves another requirement."
    return [each.judged("open", each.tests, note) if each in without else each for each in requirements]
