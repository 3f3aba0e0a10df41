"""What `scripts/mutate` counts is only as good as the mutants that it makes."""

import ast
from pathlib import Path

from scripts.mutation.mutants import mutants_of
from tests.support import CHECKOUT

SOURCE = """\
def fits(size: int | None, most):
    return (size <
            most)


LAST = "the wording of a message"
"""


def mutants_in(source):
    Path("rules.py").write_text(source)
    return list(mutants_of(Path("rules.py")))


def test_decisions_are_changed_but_neither_types_nor_wording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [each.replacement for each in mutants_in(SOURCE)] == [
        "return True",
        "return False",
        "size <= most",
    ]


def test_an_id_outlives_an_edit_to_another_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before, after = ([each.id for each in mutants_in(text)] for text in (SOURCE, f"import os\n{SOURCE}"))
    assert before == after
    assert len(set(before)) == 3


def test_each_mutant_of_real_code_is_other_valid_code_on_the_same_lines():
    path = CHECKOUT / "keepcoding/gates/scope.py"
    source = path.read_bytes()
    mutated = [each.applied_to(source) for each in mutants_of(path)]
    assert len(mutated) > 10
    assert {each.count(b"\n") for each in mutated} == {source.count(b"\n")}
    assert ast.dump(ast.parse(source)) not in {ast.dump(ast.parse(each)) for each in mutated}
