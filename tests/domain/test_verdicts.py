import pytest

from keepcoding.domain.verdicts import CommandRun, Finding, GateResult, Outcome


def run(**fields):
    return CommandRun(command="make", purpose="", output="", started_at="", duration_ms=0, **fields)


def test_only_a_pass_or_a_skip_lets_work_through():
    through = {each for each in Outcome if not GateResult(name="scope", outcome=each).refuses}
    assert through == {"passed", "skipped"}


@pytest.mark.parametrize(
    ("code", "stopped", "succeeded"), [(0, None, True), (1, None, False), (0, "output-limit", False)]
)
def test_a_command_that_was_stopped_did_not_succeed(code, stopped, succeeded):
    assert run(exit_code=code, stopped=stopped).succeeded is succeeded


def test_unmasked_output_is_neither_stored_nor_logged():
    finished = run(exit_code=0, raw_stdout=b"private")
    assert "private" not in f"{finished.as_json()} {finished!r}"


def test_a_finding_carries_only_what_it_has():
    finding = Finding(code="odd", message="Odd.", path="a.py")
    assert finding.as_json() == {"code": "odd", "message": "Odd.", "path": "a.py", "severity": "error"}
