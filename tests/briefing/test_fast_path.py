import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.briefing.json_text import dumps
from keepcoding.cli import app
from tests import support
from tests.projects import GOOD_CART, passes, phase, started


def test_an_ordinary_brief_is_small_and_enough_to_resume_from(shop):
    started(shop, phase(), phase("tax", dependencies=["cart"]), constraints=["No floats"])
    shop.ok("decide", "Count with len", "--rationale", "It is constant time")
    brief = shop.ok("context")["context"]
    needed = [
        "Extend the shop's cart",
        "No floats",
        "shop/**",
        "python -S check.py",
        "Count with len",
        "`tax`",
        "checkpoint cart",
    ]
    assert [words for words in needed if words not in brief] == []
    assert len(brief) < 2000


def test_the_brief_stays_bounded_and_keeps_the_rules_however_large_the_project(shop):
    long = "a very long sentence " * 60
    phases = [phase(f"phase-{number}", goal=long * (10 if number == 0 else 1)) for number in range(500)]
    started(shop, *phases, goal=long * 10, constraints=[f"{number} {long}" for number in range(50)])
    for number in range(14):
        shop.ok("decide", f"Choice {number}", "--rationale", long)
        shop.ok("failure", f"{'x' * number} {long}")
    brief = shop.cli("context").out
    assert len(brief) < 9000
    assert [
        words for words in ("shop/**", "Done when", "Choice 13", "checkpoint phase-0") if words not in brief
    ] == []
    assert (len(shop.ok("status")["phases"]), "and 470 more" in shop.cli("status").out) == (500, True)


def test_tokens_that_the_hooks_charged_show_before_the_next_event(shop):
    started(shop, phase(budget={"maxTokens": 1000}), budget={"maxTokens": 9000})
    with closing(sqlite3.connect(shop.root / ".git/keep-coding/state.db")) as journal, journal:
        journal.execute(
            "INSERT INTO usage (project_id, phase_id, source, tokens, wall_clock_ms, cost_usd)"
            " SELECT id, 'cart', 'transcript', 1200, 0, 0 FROM projects"
        )
    assert shop.ok("status")["tokens"] == 1200
    assert (
        "- phase tokens: 1,200 of 1,000 (over budget)\n- project tokens: 1,200 of 9,000\n"
        in shop.ok("context")["context"]
    )


def test_poll_sends_only_what_changed(shop):
    sequence = started(shop).ok("context")["sequence"]
    for form in ([], ["--json"]):
        assert len(shop.cli("poll", sequence, *form).out) < 100
    assert shop.ok("poll", sequence) == {"unchanged": True, "sequence": sequence}

    shop.ok("decide", "Count with len", "--rationale", "It is constant time")
    reply = shop.ok("poll", sequence)
    assert (reply["changedSections"], reply["context"]) == (
        ["decisions"],
        "## Decisions\n- Count with len: It is constant time",
    )
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert "## Active phase\nNone now." in shop.ok("poll", reply["sequence"])["context"]
    assert shop.ok("poll", 0) == shop.ok("poll", 10**9) == shop.ok("context")


@pytest.mark.parametrize(
    "arguments", [["status"], ["context", "shop"], ["poll", "-C", "shop", "..", "2"], ["poll", "3"]]
)
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_the_fast_path_and_the_full_command_line_agree(shop, monkeypatch, arguments, form):
    fast = started(shop, phase(title="Café \x1b[31m")).cli(*arguments, *form).out
    monkeypatch.setattr(support, "run", app.run)
    full = shop.cli(*arguments, *form).out
    assert json.loads(fast) == json.loads(full) if form else fast == full
    assert "\x1b" not in fast


def test_the_fast_path_imports_nothing_heavy_and_starts_no_process(shop):
    script = (
        "import sys; from keepcoding.__main__ import run\n"
        "for arguments in (['status'], ['context', '--json'], ['poll', '1']): run(arguments)\n"
        "print(sorted({'typer', 'pydantic', 'sqlalchemy', 'subprocess', 'json', 're', 'typing'} & set(sys.modules)))"
    )
    command = [sys.executable, "-S", "-c", script]
    finished = subprocess.run(
        command, cwd=started(shop).root, env={"PYTHONPATH": str(support.CHECKOUT)}, capture_output=True
    )
    assert finished.stdout.splitlines()[-1] == b"[]", finished.stderr


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=10,
    )
)
def test_the_quick_encoder_agrees_with_json(value):
    assert dumps(value) == json.dumps(value, separators=(",", ":"))
