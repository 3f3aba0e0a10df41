import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.evaluation.analysis import headline
from keepcoding.evaluation.schedule import schedule
from keepcoding.evaluation.statistics import mcnemar_exact, paired_t, task_level_interval, wilson

differences = st.lists(st.integers(-3, 3).map(lambda thirds: thirds / 3), min_size=1, max_size=30)


@pytest.mark.parametrize(
    ("successes", "trials", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_gives_newcombes_worked_examples(successes, trials, low, high):
    """Newcombe, Statistics in Medicine 17 (1998), 857: the score method."""
    interval = wilson(successes, trials)

    assert (round(interval.low, 4), round(interval.high, 4)) == (low, high)


def test_mcnemar_gives_fagerlands_worked_example():
    """The table of Cavo and others (2012), as Fagerland's `contingencytables` package for R reports it."""
    assert round(mcnemar_exact(6, 16), 6) == round(mcnemar_exact(16, 6), 6) == 0.052479


@pytest.mark.parametrize(
    ("counts", "p"), [((0, 0), 1), ((4, 4), 1), ((0, 6), 2 / 2**6), ((1, 9), 22 / 2**10)]
)
def test_mcnemar_is_twice_the_binomial_tail(counts, p):
    assert mcnemar_exact(*counts) == pytest.approx(p)


def test_the_paired_interval_gives_students_sleep_example():
    """Cushny and Peebles's data, as R's `t.test` reports it for the `sleep` data set."""
    interval = paired_t([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4])

    assert (interval.low, interval.high) == pytest.approx((0.7001142, 2.4598858))


@given(differences)
def test_the_headline_interval_has_width_holds_the_mean_and_is_symmetric(values):
    interval, mirrored = task_level_interval(values), task_level_interval([-value for value in values])

    assert -1 <= interval.low < interval.high <= 1
    assert interval.low <= sum(values) / len(values) <= interval.high
    assert (mirrored.low, mirrored.high) == pytest.approx((-interval.high, -interval.low))


@pytest.mark.parametrize(
    ("values", "conclusion"),
    [
        ([1] * 5, "too-few-tasks"),
        ([1] * 6, "better"),
        ([-1] * 6, "worse"),
        ([0] * 24, "no-difference-shown"),
        ([1 / 3] * 12 + [0] * 12, "better"),
    ],
)
def test_conclusions(values, conclusion):
    assert headline(values).conclusion == conclusion


def test_repeating_one_lucky_task_convinces_mcnemar_but_not_the_headline():
    assert mcnemar_exact(0, 10) < 0.01
    assert headline([1] + [0] * 23).conclusion == "no-difference-shown"


def test_equal_arms_seldom_show_an_effect_although_tasks_favour_one_or_the_other():
    draw = random.Random(1)

    def difference():
        first, second = draw.betavariate(0.5, 0.5), draw.betavariate(0.5, 0.5)
        return sum((draw.random() < first) - (draw.random() < second) for _ in range(3)) / 3

    conclusions = Counter(headline([difference() for _ in range(24)]).conclusion for _ in range(600))

    assert 0.03 < 1 - conclusions["no-difference-shown"] / 600 < 0.07


@given(st.lists(st.sampled_from("abc"), min_size=1, max_size=25), st.integers(1, 10), st.integers())
def test_the_schedule_is_complete_and_counterbalanced(kinds, repetitions, seed):
    categories = {f"t{number}": kind for number, kind in enumerate(kinds)}

    pairs = schedule(categories, repetitions, seed)

    assert sorted(pair[:2] for pair in pairs) == sorted(
        (task, n + 1) for task in categories for n in range(repetitions)
    )
    assert [pair.repetition for pair in pairs] == sorted(pair.repetition for pair in pairs)
    assert pairs == schedule(dict(reversed(categories.items())), repetitions, seed)
    lead = Counter()
    for task, repetition, order in pairs:
        assert sorted(order) == ["baseline", "keepCoding"]
        for group in ("all", task, repetition, categories[task]):
            lead[group] += 1 if order[0] == "baseline" else -1
    assert max(map(abs, lead.values())) <= 1


def test_the_seed_decides_the_order():
    categories = dict.fromkeys("abcdefgh", "one")

    assert len({tuple(schedule(categories, 2, seed)) for seed in range(5)}) == 5
