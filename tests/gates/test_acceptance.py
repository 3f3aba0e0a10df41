import pytest

from keepcoding.domain.verdicts import CommandRun
from keepcoding.gates.acceptance import check, failure_of
from keepcoding.gates.context import PhaseHistory
from tests.gate_contexts import (
    BROKEN,
    CART,
    MENDED,
    NEEDS_THE_FIX,
    UNITTEST,
    context_of,
    set_history,
    unittests,
)
from tests.running import set_policy

TIDIED = {"cart.py": BROKEN["cart.py"] + "# tidied\n"}


def run(output, command="make", exit_code=2, **fields):
    return CommandRun(
        command=command,
        purpose="",
        exit_code=exit_code,
        output=output,
        started_at="",
        duration_ms=500,
        **fields,
    )


def test_the_first_command_that_fails_ends_it(repo):
    context = context_of(repo, BROKEN, MENDED, ["test -f cart.py", "test -f tax.py", "test -d ."])
    assert [each.message for each in check(context).findings] == ["`test -f tax.py` exited 1."]
    assert [each.exit_code for each in context.runs] == [0, 1]


@pytest.mark.parametrize(
    ("stopped", "code"),
    [(None, "command-failed"), ("timeout", "command-timeout"), ("output-limit", "command-output-limit")],
)
def test_a_failure_says_how_the_command_ended(repo, stopped, code):
    found = failure_of(run("", stopped=stopped), context_of(repo, BROKEN, MENDED))
    assert (found.code, found.excerpt, "reformatted" in found.message) == (code, None, False)


def test_a_failure_is_compared_only_with_an_earlier_failure_of_the_same_command(repo):
    context = context_of(
        repo, BROKEN, MENDED, history=PhaseHistory(earlier_runs=[run("a", "ninja"), run("a", exit_code=0)])
    )
    assert failure_of(run("a"), context).excerpt == "a"
    set_history(context, PhaseHistory(earlier_runs=[run("a")]))
    assert failure_of(run("a"), context).excerpt == "[the same as in the last attempt]\na"


def test_a_tool_that_objects_to_our_own_files_is_to_ignore_them(repo):
    found = failure_of(run("[warn] .keep-coding/projects/p/plan.json"), context_of(repo, BROKEN, MENDED))
    assert "add that folder to what the tool ignores" in found.message


class TestAFailureFromBeforeTheProject:
    def codes(self, repo, before, after, command=UNITTEST, *, committed=True, **history):
        tree = repo.git("rev-parse", f"{repo.commit(before)}^{{tree}}") if committed else None
        history = PhaseHistory(tree_before_project=tree, **history)
        self.context = context_of(repo, before, after, [command], history=history)
        return [each.code for each in check(self.context).findings]

    def test_is_excused_at_completion_where_the_phases_own_commands_then_pass(self, repo):
        own = ["test -d .", "test -f tax.py"]
        found = self.codes(repo, CART, TIDIED, completing=True, phase_commands=own)
        assert found == ["already-failing", "command-failed"]
        assert [each.command for each in self.context.runs] == [UNITTEST, *own]
        assert [each.command for each in self.context.evidence] == own[:1]

    @pytest.mark.parametrize(
        "options",
        [{}, {"completing": True, "phase_commands": [UNITTEST]}, {"completing": True, "committed": False}],
        ids=["at a checkpoint", "of a phase's own command", "with no commit to look at"],
    )
    def test_is_not_excused(self, repo, options):
        assert self.codes(repo, CART, TIDIED, **options) == ["command-failed"]
        assert self.context.executor.commands == [UNITTEST]

    def test_excuses_no_new_failure_beside_it(self, repo):
        before = {**BROKEN, "test_cart.py": unittests(tenth=NEEDS_THE_FIX, none="assert discount(0) == 0")}
        after = {"cart.py": "def discount(total):\n    return 1\n"}
        assert self.codes(repo, before, after, completing=True) == ["command-failed"]

    def test_excuses_no_command_that_was_stopped(self, repo):
        set_policy(repo, maxOutputBytes=20_000)
        floods = "import atexit\natexit.register(print, 'x' * 200_000)\n"
        after = {"cart.py": BROKEN["cart.py"] + floods}
        assert self.codes(repo, CART, after, completing=True) == ["command-output-limit"]

    def test_needs_a_report_that_names_it(self, repo):
        assert self.codes(repo, CART, TIDIED, "test -f tax.py", completing=True) == ["command-failed"]

    def test_is_none_where_the_test_is_new(self, repo):
        assert self.codes(repo, BROKEN, CART, completing=True) == ["command-failed"]
