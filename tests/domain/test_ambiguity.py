import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.ambiguity import ambiguity_of

WEAK, STRONG = ["All tests pass."], ["count([1, 2]) returns 2"]


@pytest.mark.parametrize(
    "goal",
    [
        "Add tax",
        "Fix the bug",
        "Do the work",
        "Handle empty carts",
        "Handle empty carts in shop/cart.py",
        "Improve error messages",
        "Fix some typos",
        "Add the discount and test it properly",
        "Handle various currencies in `format_price` as needed",
        "Rename `some_things` to `various_stuff`",
        "Retry several times when the payment gateway answers 503, and log it",
        "Ajouter la TVA au panier",
    ],
)
def test_a_plain_goal_is_not_stopped_even_with_a_weak_done_when(goal):
    assert not ambiguity_of(goal, WEAK).high


@pytest.mark.parametrize(
    "goal",
    [
        "Improve it somehow and handle various things appropriately",
        "Make it better",
        "Improve things",
        "CLEAN UP SOME STUFF",
        "Handle various edge cases, etc.",
        "Improve it and handle some of the various cases",
    ],
)
def test_a_vague_goal_is_stopped_whatever_done_when_says(goal):
    assert ambiguity_of(goal, STRONG).high


def test_a_done_when_that_only_asks_for_passing_tests_tips_the_balance():
    assert not ambiguity_of("Handle some edge cases", STRONG).high
    assert ambiguity_of("Handle some edge cases", WEAK).explanation == (
        '"some" (no stated amount), "handle" (vague verb), "All tests pass." (all that doneWhen asks)'
    )
    assert ambiguity_of("Handle some edge cases", WEAK).high


WORDS = st.sampled_from(
    ["improve", "it", "somehow", "various", "things", "cart", "better", "the", "as needed"]
)


@given(st.lists(WORDS, min_size=1, max_size=12).map(" ".join))
def test_naming_a_file_never_makes_a_goal_more_ambiguous_and_a_stop_quotes_the_goal(goal):
    ambiguity = ambiguity_of(goal, STRONG)

    assert ambiguity_of(f"{goal} in shop/cart.py", STRONG).score <= ambiguity.score
    assert all(each.words in goal for each in ambiguity.found)
    assert ambiguity.found or not ambiguity.high


@pytest.mark.parametrize(
    ("goal", "done_when", "score"),
    [
        ("Add tax", WEAK, 0),
        ("Fix the code", WEAK, 0),
        *((f"{vague} cart", STRONG, 2) for vague in ("maybe", "various", "stuff", "nicer")),
        *((f"{vague} cart", STRONG, 1) for vague in ("improve", "this", "improve and improve")),
        ("cart, or that", STRONG, 0),
        ("improve", STRONG, 2),
        ("improve cart", WEAK, 2),
        ("improve cart", [], 1),
        ("improve cart", WEAK + STRONG, 1),
        ("maybe various carts of shop.py", WEAK, 2),
        ("maybe round cart totals", STRONG, 2),
        ("maybe round large cart totals", STRONG, 1),
    ],
)
def test_what_each_thing_counts_for(goal, done_when, score):
    assert ambiguity_of(goal, done_when).score == score


def test_a_score_of_four_is_high():
    assert [ambiguity_of(goal, STRONG).high for goal in ("maybe improve cart", "maybe some cart")] == [
        False,
        True,
    ]
