import re

import pytest

from keepcoding.domain.playbook import Lesson

TEMPLATE = {"id": "cart", "allowedScope": ["shop/**"], "acceptanceCommands": ["pytest", "mypy"]}


def test_the_same_lesson_has_the_same_id():
    first, again, other = (
        Lesson.of("failure", "Floats", detail).id for detail in ("round", "round", "drift")
    )
    assert first == again != other
    assert re.fullmatch(r"pb-[0-9a-f]{10}", first)


@pytest.mark.parametrize(
    ("kind", "template", "told", "searched"),
    [
        (
            "phase",
            TEMPLATE,
            "A similar phase, Sums, was checked by `pytest`, `mypy`",
            "cents cart shop/** pytest mypy",
        ),
        ("failure", None, "Failed before: Sums", "cents "),
        ("anti-pattern", None, "Wrongly assumed before: Sums (cents)", "cents "),
    ],
)
def test_how_a_lesson_is_told_and_found(kind, template, told, searched):
    lesson = Lesson.of(kind, "Sums", "cents", template)
    assert (str(lesson), lesson.searchable) == (told, ("Sums", searched))
