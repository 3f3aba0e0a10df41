"""`run` with the real hosts, against a scripted model. This shows the wiring, and nothing about a real model."""

import json
import subprocess
import threading
import time
from pathlib import Path

import pytest

from tests.hooked import logged_errors
from tests.projects import CHECK, phase, plan
from tests.run.agents import own
from tests.scripted_models import INPUT_TOKENS, OUTPUT_TOKENS, Fail, RoutedModel, Say, Shell, Write, headless

pytestmark = pytest.mark.slow

TEST = """\
import unittest
from shop import price

class Prices(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(price.discount(100, 10), 90)
"""
LIMITS = {
    "claude": lambda: Fail(
        429, {"type": "rate_limit_error", "message": "Slow down"}, {"x-should-retry": "false"}
    ),
    "codex": lambda: Fail(429, {"type": "usage_limit_reached", "resets_at": int(time.time()) + 2}),
}
REFUSED = {"x-should-retry": "false"}


def block(document):
    return Say(f"Here it is.\n\n```json\n{json.dumps(document, indent=1)}\n```")


def spawn(shop, host, model, home, *options):
    (program, *_), environment = headless(host, model.url, home, shop.root)
    environment["PATH"] = f"{Path(program).parent}:{environment['PATH']}"
    (request := home / "request.md").write_text("Add discounts.\n")
    command = [shop.PROGRAM, "run", "--host", host, "--prompt", request, "--json", *options]
    command += ["--", "--model", "gemini-2.5-pro"] * (host == "geminicli")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=shop.root, env=environment, text=True, **streams)


def finished(process):
    with process:
        try:
            output, errors = process.communicate(timeout=400)
        finally:
            process.kill()
    return process.returncode, json.loads(output), errors


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_five_phases_get_through_a_refusal_a_crash_a_limit_a_pair_and_a_kill(shop, isolated_home, host):
    both_at_work, is_at_work, was_killed = (
        threading.Barrier(2, timeout=200),
        threading.Event(),
        threading.Event(),
    )

    def meet():
        both_at_work.wait()
        return Say()

    def hang():
        is_at_work.set()
        was_killed.wait(200)
        return Say()

    tests = "python -m unittest test_price"
    phases = [
        phase(),
        phase(
            "price",
            allowedScope=["shop/**", "test_price.py"],
            acceptanceCommands=[tests],
            verificationKind="code",
        ),
        *(own(name, parallelSafe=True, dependencies=["cart", "price"]) for name in ("left", "right")),
        own("last", dependencies=["left", "right"]),
    ]
    discount = "def discount(total, percent):\n    return total - total * percent // 100\n"
    crash = Fail(
        403 if host == "claude" else 400, {"type": "invalid_request_error", "message": "It broke"}, REFUSED
    )
    scripts = {
        "write the plan": [block(plan(*phases, doneWhen=["10% off 100 is 90", "The total is right"]))],
        "is the phase `cart`": [
            *(Write("shop/name.py", "NAME = 'Shop'\n"), Write("stray.txt", "x\n"), Say()),
            *(Shell("rm stray.txt"), Shell(CHECK), block({"summary": "Name the shop"})),
        ],
        "is the phase `price`": [
            Write("shop/price.py", discount),
            crash,
            LIMITS[host],
            Write("test_price.py", TEST),
            block({"summary": "Add discounts", "prove": {"1": "test_price.py::Prices::test_discount"}}),
        ],
        "is the phase `left`": [Write("left/a.txt", "a\n"), meet],
        "is the phase `right`": [Write("right/a.txt", "a\n"), meet],
        "is the phase `last`": [Write("last/a.txt", "a\n"), hang, Write("last/b.txt", "b\n")],
        "Every phase has passed, but": [block({"proveCommand": {"2": CHECK}})],
    }
    with RoutedModel(host, scripts) as model:
        with spawn(shop, host, model, isolated_home, "--jobs", "2") as first:
            while first.poll() is None and not is_at_work.wait(0.1):
                pass
            first.kill()
            shown = first.stderr.read()
        assert is_at_work.is_set(), shown
        was_killed.set()
        settings = {path: path.read_bytes() for path in isolated_home.glob(".c*/*.toml")}
        exit_code, reply, more = finished(spawn(shop, host, model, isolated_home, "--jobs", "2"))

    print(shown + more)
    assert (exit_code, reply["status"]) == (0, "COMPLETED")
    assert not any(model.scripts.values())
    assert ("cart: Refused" in shown, shown.count("Trying again"), "It broke" in shown) == (True, 2, True)
    assert [each["attempts"] for each in reply["phases"][1:]] == [0, 0, 0, 0]
    assert [each["state"] for each in reply["requirements"]] == ["proved", "holds"]
    assert reply["tokens"] >= 14 * (INPUT_TOKENS + OUTPUT_TOKENS)
    assert (reply["costUsd"] > 0) == (host == "claude")
    assert shop.git("ls-files", "left", "right", "last").split() == [
        "last/a.txt",
        "last/b.txt",
        "left/a.txt",
        "right/a.txt",
    ]
    assert (shop.git("status", "--porcelain", "--ignored", ".c*"), shop.ok("verify")["passed"]) == ("", True)
    assert settings == {path: path.read_bytes() for path in settings}


@pytest.mark.parametrize("host", ["claude", "geminicli", "opencode", "copilot"])
def test_a_host_edits_and_runs_the_plans_commands_and_nothing_else(shop, isolated_home, host):
    """Claude Code also has our hooks here, which must neither hold it back nor count its tokens again."""
    if host == "claude":
        shop.ok("install", host)
        shop.commit()
    check = f"SHOP=open {CHECK}"
    scripts = {
        "write the plan": [
            Write(shop.root / "early.txt", "x\n"),
            block(plan(phase(acceptanceCommands=[check]))),
        ],
        "is the phase": [
            Write(shop.root / "shop/new.py", "SIZE = 1\n"),
            Shell(check),
            Shell("git config mine.key yes"),
            block({"summary": "Add a size"}),
        ],
    }
    with RoutedModel(host, scripts) as model:
        exit_code, reply, shown = finished(spawn(shop, host, model, isolated_home))
    assert (exit_code, shop.git("log", "--format=%s", "-1", "HEAD~")) == (0, "Add a size"), shown
    assert "fine" in next(Path(reply["logDirectory"]).glob("*-cart-work.log")).read_text()
    assert ((shop.root / "early.txt").exists(), shop.git("config", "mine.key", check=False)) == (False, "")
    assert (reply["tokens"], logged_errors(shop)) == (6 * (INPUT_TOKENS + OUTPUT_TOKENS), "")


def test_a_host_that_is_not_logged_in_stops_the_run(shop, isolated_home):
    refusal = Fail(401, {"type": "authentication_error", "message": "invalid x-api-key"}, REFUSED)
    with RoutedModel("claude", {"": [refusal] * 5}) as model:
        exit_code, reply, _ = finished(spawn(shop, "claude", model, isolated_home))
    assert (exit_code, reply["error"]["code"], reply["status"]) == (3, "not-logged-in", "PLANNING")
    assert "claude auth login" in reply["error"]["hint"]


@pytest.mark.parametrize("host", ["codex", "geminicli", "opencode", "copilot"])
def test_a_host_reviews_and_cannot_write(shop, isolated_home, host):
    scripts = {
        "You review one phase": [Write(shop.root / "shop/mine.py", "x = 1\n"), block({"passed": True})],
        "You review a finished": [block({"passed": True})],
        "write the plan": [block(plan())],
        "is the phase": [Write(shop.root / "shop/new.py", "SIZE = 1\n")],
    }
    with RoutedModel(host, scripts) as model:
        exit_code, _, shown = finished(spawn(shop, host, model, isolated_home, "--review"))
    assert (exit_code, any(model.scripts.values())) == (0, False), shown
    assert not (shop.root / "shop/mine.py").exists()


def test_claude_code_stops_at_the_budget(shop, isolated_home):
    scripts = {"write the plan": [block(plan())], "is the phase": [Shell(CHECK)] * 30}
    with RoutedModel("claude", scripts) as model:
        exit_code, reply, shown = finished(
            spawn(shop, "claude", model, isolated_home, "--max-cost-usd", "0.02")
        )
    assert (exit_code, reply["error"]["code"]) == (1, "over-budget"), shown
    assert 0.02 <= reply["costUsd"] < 0.03
