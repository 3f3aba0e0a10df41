import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model, did_you_mean
from keepcoding.domain.plan import Amendment, Phase
from keepcoding.domain.policy import Policy
from keepcoding.evaluation.config import Arm
from keepcoding.evaluation.tasks import TaskSpec
from keepcoding.memory.export_format import EpisodeLine


class Line(Model):
    unit_price: float = 0


class Order(Model):
    order_id: int
    first_line: Line | None = None
    lines: list[Line] = []


def refusal(data):
    with pytest.raises(RefusedError) as refused:
        Order.parse(data, "shop order")
    return refused.value


def test_keys_are_read_in_either_case_and_written_in_camel_case():
    order = Order.parse({"order_id": 1, "firstLine": {}}, "order")
    assert order.as_json() == {"orderId": 1, "firstLine": {"unitPrice": 0}, "lines": []}


def test_each_problem_is_named_with_its_place_and_the_nearest_key_of_that_place():
    error = refusal(
        {"first_line": {"price": 1}, "lines": [3, {"unitPrice": "nan", "unitPrize": 1}], "line": 1}
    )
    assert error.code == "invalid-shop-order"
    assert error.message.splitlines() == [
        "The shop order has 6 problems:",
        "  orderId: This key is required.",
        "  first_line.price: Unknown key. Did you mean `unitPrice`?",
        "  lines[0]: Input should be an object with keys",
        "  lines[1].unitPrice: Input should be a finite number",
        "  lines[1].unitPrize: Unknown key. Did you mean `unitPrice`?",
        "  line: Unknown key. Did you mean `lines`?",
    ]


def test_a_suggestion_comes_from_the_model_at_that_place_even_inside_a_mapping():
    class Shelf(Model):
        by_name: dict[str, Line]

    with pytest.raises(RefusedError, match="Did you mean `unitPrice`"):
        Shelf.parse({"byName": {"tea": {"price": 1}}}, "shelf")


def test_a_problem_with_the_whole_has_no_place():
    assert refusal([]).message.endswith(":\n  Input should be an object with keys")


def test_a_flood_of_problems_is_cut_at_fifty():
    error = refusal({"orderId": 1, **{f"line{number}": 1 for number in range(53)}})
    assert len(error.details["problems"]) == 50
    assert error.message.endswith("line49: Unknown key. Did you mean `lines`?\n  and 3 more")


def test_a_suggestion_ignores_case_and_is_made_only_where_it_is_near():
    assert did_you_mean("CARD", ["tax", "CART"]) == " Did you mean `CART`?"
    assert did_you_mean("zzz", ["tax", "cart"]) == ""


@pytest.mark.parametrize(("count", "said", "rest"), [(1000, "1,000", "950"), (1001, "over 1,000", "many")])
def test_a_thousand_problems_are_counted_and_no_more(count, said, rest):
    lines = refusal({"orderId": 1, "lines": [0] * count}).message.splitlines()
    assert (lines[0], lines[-1]) == (f"The shop order has {said} problems:", f"  and {rest} more")


@pytest.mark.parametrize(
    ("model", "data", "said"),
    [
        (Amendment, {"addPhases": [{"id": "A"}]}, "addPhases[0].id: An id is 2 to 64 lower-case"),
        (Phase, {"id": 7}, "id: Input should be a valid string"),
        (Policy, {"extraEnvironment": ["CI=1"]}, "extraEnvironment[0]: Give the variable's name alone"),
        (Policy, {"writablePaths": [" "]}, "writablePaths[0]: It may not be empty"),
        (Policy, {"fixedEnvironment": {"A": "\0"}}, "fixedEnvironment.A: It may not hold a NUL"),
        (Arm, {"environment": {"1A": "x"}}, "A variable's name is letters"),
        (TaskSpec, {"id": "../x"}, "id: An id is up to 100 letters"),
        (EpisodeLine, {"id": "7"}, "id: An episode's id is `episode-`"),
    ],
)
def test_a_rule_for_text_is_told_in_words(model, data, said):
    with pytest.raises(RefusedError) as refused:
        model.parse(data, "file")
    assert (said in str(refused.value), "pattern" in str(refused.value)) == (True, False)
