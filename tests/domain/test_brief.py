import pytest

from keepcoding.domain.brief import MAX_CHARACTERS, RecentRecords, compose
from keepcoding.domain.records import Decision, Failure
from tests.domain.overviews import BASELINE, assumption, contract, correction, overview, question, state, used

CART = state("cart", "IN_PROGRESS")


def brief(project, decisions=(), decision_count=None, failures=(), answers=()):
    recent = RecentRecords(decisions, decision_count or len(decisions), failures, answers)
    return {each.name: each.text.splitlines() for each in compose(project, recent, "Go on.") if each.text}


def decision(title, rationale="It is exact"):
    return Decision(id="d", phase_id=None, title=title, rationale=rationale, created_ms=0)


def failure(summary, **fields):
    return Failure(fingerprint="f", phase_id=None, summary=summary, created_ms=0, last_ms=0, **fields)


def test_before_a_plan_it_quotes_the_request():
    sections = brief(overview(prompt="Extend the cart\n \nand the tax"))
    assert list(sections) == ["header", "contract", "next"]
    assert sections["header"][0] == "Project p1: PLANNING."
    assert sections["contract"] == ["None yet. The request:", "> Extend the cart", "> and the tax"]


def test_it_holds_all_that_an_agent_needs_to_resume():
    baseline = BASELINE.model_copy(update={"left_out": ["mine.py", "plan.json", ".mcp.json"]})
    project = overview(
        state("old", "SUPERSEDED"),
        state("base", "COMPLETED", commit="0123456789", summary="Laid the base"),
        state(
            "cart", "FAILED", {"rewritesTests": ["t.py"]}, attempts=1, reason="Wrong total", baseline=baseline
        ),
        state("side", "IN_PROGRESS", worktree="../side"),
        state("later"),
        state("next", "READY", {"title": "The next"}),
        state("stuck", "BLOCKED", {"title": "Stuck"}, reason="No key"),
        contract=contract(constraints=["No floats", "No tabs"], invariants=["Sums hold"], nonGoals=["Tax"]),
        pending=[question("later")],
        assumptions=[assumption("sure", 0.9), assumption("unsure", 0.2)],
        corrections=[correction("cart", "a.py", "b.py"), correction("side", id="c2")],
        draft_files=["plan.json"],
        hints={"knowledge": ["A fact"], "stale": ["A stale fact"], "graph": ["A map"], "playbook": ["A tip"]},
        paused=True,
    )
    sections = brief(
        project,
        decisions=[decision("Cents")],
        decision_count=3,
        failures=[failure("Floats", count=2), failure("Strings")],
        answers=[question(None, status="rejected", note="Not now"), question(None, status="approved")],
    )
    assert sections.pop("header")[0] == "Project p1: ACTIVE (paused), 1 of 6 phases passed, plan version 1."
    assert sections == {
        "contract": [
            "Goal: Extend the shop's cart",
            "Constraints: No floats; No tabs",
            "Invariants: Sums hold",
            "Not goals: Tax",
            "Deliverables: count()",
            "Done when: (1, open) count([1, 2]) returns 2",
        ],
        "active_phase": [
            "`cart` (FAILED, 1 of 3 attempts used): Write shop/cart.py",
            "Scope: `shop/**`",
            "Must pass: `python -S check.py`",
            "May rewrite tests: t.py",
            "The operator's own edits, to leave alone: mine.py",
            "Outstanding: Wrong total",
            "`side` (IN_PROGRESS, 0 of 3 attempts used): Write shop/side.py",
            "Work tree: ../side",
            "Scope: `shop/**`",
            "Must pass: `python -S check.py`",
        ],
        "phases": [
            "- `stuck` BLOCKED: No key",
            "- `next` READY: The next",
            "- `later` PENDING: Write shop/later.py",
        ],
        "approvals": ["- Waiting (q1): May I?", "- Rejected (Not now): May I?", "- Approved: May I?"],
        "decisions": ["- Cents: It is exact", "(2 earlier: `keep-coding log --type decision_recorded`)"],
        "assumptions": ["- unsure (0.2): Prices are cents", "- sure (0.9): Prices are cents"],
        "corrections": ["- c1: They are euros Edit only: a.py, b.py", "- c2: They are euros"],
        "failures": ["- Floats (2 times)", "- Strings"],
        "checkpoints": ["- `base` 0123456: Laid the base"],
        "knowledge": ["- A stale fact", "- A fact"],
        "graph": ["A map"],
        "playbook": ["- A tip"],
        "next": ["Go on."],
    }


def test_an_abandoned_project_has_no_active_phase():
    assert "active_phase" not in brief(overview(CART, status="ABANDONED"))


def test_the_last_five_checkpoints_are_shown_newest_first():
    shown = brief(overview(*(state(f"p{number}", "COMPLETED") for number in range(7))))["checkpoints"]
    assert shown == [f"- `p{number}` :" for number in (6, 5, 4, 3, 2)]


@pytest.mark.parametrize(
    ("spent", "clock"),
    [(1000, "- project time: at most 10.0 s"), (9000, "- project time: 9.0 s of 10.0 s (90% used)")],
)
def test_the_clock_is_shown_only_near_its_limit(spent, clock):
    limited = contract(budget={"maxTokens": 100, "maxWallClockMs": 10_000})
    project = overview(CART, contract=limited, usage=[used("cart", tokens=1, wall_clock_ms=spent)])
    assert brief(project)["budget"] == ["- project tokens: 1 of 100", clock]


def test_a_long_goal_is_shortened_and_pushes_out_no_rule():
    goal, *rest = brief(overview(CART, contract=contract(goal="word " * 3000, constraints=["No floats"])))[
        "contract"
    ]
    assert (len(goal), goal[-1]) == (2000, "…")
    assert (rest[0], rest[-1], len(rest)) == (
        "Constraints: No floats",
        "(in full: `keep-coding plan show`)",
        4,
    )


def test_lines_that_do_not_fit_are_counted():
    project = overview(*(state(f"p{number}") for number in range(300)))
    sections = brief(project, failures=[failure("x" * 77)] * 12)
    assert sections["phases"][-1] == f"({301 - len(sections['phases'])} more: `keep-coding status`)"
    assert sections["failures"] == ["- " + "x" * 77] * 10 + ["(2 more)"]


def test_a_long_request_is_never_cut_without_a_word():
    assert brief(overview(prompt="a\n" * 300))["contract"][-1] == "(101 more: `keep-coding plan show`)"


@pytest.mark.parametrize(("count", "width"), [(3, 1000), (7, 500), (30, 100)])
def test_many_long_lines_are_shortened_further_before_any_is_dropped(count, width):
    lines = brief(overview(prompt=f"{'x' * 3000}\n" * count))["contract"]
    assert [len(line) for line in lines[1:-1]] == [width] * count


def test_a_parallel_phase_that_has_not_begun_is_described_too():
    assert (
        brief(overview(state("side", "READY", worktree="../side")))["active_phase"][1] == "Work tree: ../side"
    )


@pytest.mark.parametrize(("extra", "shown"), [(0, 10), (1, 9)])
def test_a_section_may_fill_its_room_to_the_last_character(extra, shown):
    failures = [*[failure("x" * 77)] * 9, failure("x" * (77 + extra))]
    assert brief(overview(), failures=failures)["failures"][shown:] == ["(1 more)"] * extra


def test_a_shortened_section_points_to_a_command_only_where_there_is_one():
    assert [len(line) for line in brief(overview(), failures=[failure("x" * 400)] * 3)["failures"]] == [
        200
    ] * 3


@pytest.mark.parametrize(("length", "count"), [(90, 40), (380, 2), (900, 3), (5000, 30)])
def test_it_fits_what_a_host_lets_through_however_much_there_is(length, count):
    text = "x" * length
    project = overview(
        state("cart", "IN_PROGRESS", {"goal": text, "acceptanceCommands": [text] * count}),
        *(state(f"p{number}", spec={"goal": text}) for number in range(count)),
        contract=contract(
            goal=text, **dict.fromkeys(["constraints", "invariants", "nonGoals"], [text] * count)
        ),
        pending=[question(None, prompt=text)] * count,
        assumptions=[assumption("a1")] * 40,
        hints=dict.fromkeys(["knowledge", "graph", "playbook"], [text] * count),
    )
    sections = compose(project, RecentRecords([decision(text)] * 12, 12, [failure(text)] * count, []), text)
    size = len("\n\n".join(f"{title}\n{body}" for _, title, body in sections))
    assert MAX_CHARACTERS // 2 < size <= MAX_CHARACTERS
    assert "Scope: `shop/**`" in sections[2].text
