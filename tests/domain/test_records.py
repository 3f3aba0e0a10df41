import pytest

from keepcoding.domain.records import Expansion, PhaseStatus, Stopwatch
from tests.domain.overviews import BASELINE, correction, state


def test_a_stopwatch_adds_up_its_running_times_and_ignores_a_clock_set_back():
    stopwatch = Stopwatch()
    assert stopwatch.read(50) == 0
    for running, at in [(True, 100), (False, 200), (False, 900), (True, 1000), (True, 500)]:
        stopwatch.set_running(running, at)
    assert (stopwatch.read(1030), stopwatch.read(0)) == (130, 100)


def test_a_phase_is_open_for_edits_from_its_start_until_it_ends_or_is_blocked():
    def open_ones(baseline):
        return {each for each in PhaseStatus if state("cart", each, baseline=baseline).open_for_edits}

    assert open_ones(BASELINE) == {"IN_PROGRESS", "VERIFYING", "FAILED", "AWAITING_APPROVAL"}
    assert open_ones(None) == set()


def test_a_corrections_files_are_its_radius_and_its_expansions():
    wider = Expansion(node_ids=[], files=["c.py", "a.py", "e.py"], reason="They read it too")
    assert correction("cart", "d.py", None, "b.py", "a.py", expansions=[wider]).files == [
        f"{name}.py" for name in "abcde"
    ]


@pytest.mark.parametrize(
    ("made", "confines"),
    [
        (correction("cart", None, "a.py"), True),
        (correction(None, "a.py"), True),
        (correction("tax", "a.py"), False),
        (correction("cart", None), False),
        (correction("cart", "a.py", status="contained"), False),
    ],
)
def test_an_open_correction_that_reaches_files_confines_its_phase(made, confines):
    assert made.confines("cart") is confines
