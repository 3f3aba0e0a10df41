"""A project in which everything has happened once, with markup in every text that a person or an agent gives."""

import json
import os
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

from tests.projects import FILES, amend, passes, phase, plan
from tests.support import Repo

MARKUP = "<img src=x onerror=alert(1) class=injected>\"'{{7*7}}"
MARKED_FILE = "shop/<img src=x class=injected>.py"
GOOD_CART = FILES["shop/cart.py"] + "\n\ndef count(prices):\n    return len(prices)\n"
CHECK_COUNT = "from shop.cart import count\nassert count([1, 2]) == 2\n"
NOISY = f"for n in range(900):\n    print('step', n)\nprint({MARKUP!r})\nraise SystemExit('error: no tax')\n"


@dataclass
class Eventful:
    repo: Repo
    old_claim: str
    new_claim: str


@contextmanager
def own_settings(folder):
    """What `isolated_home` does for one test, for a fixture that outlives it."""
    (folder / "gitconfig").write_text("[user]\nname = Developer\nemail = developer@example.com\n")
    kept = {
        name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "KEEP_CODING_"))
    }
    ours = {
        "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "KEEP_CODING_MEMORY_EMBEDDER": "none",
        "PATH": f"{Repo.PROGRAM.parent}{os.pathsep}{os.environ['PATH']}",
    }
    with mock.patch.dict(os.environ, kept | ours, clear=True):
        yield


def build(root):
    repo = Repo.create(root)
    repo.commit({**FILES, "noisy.py": NOISY, "check.py": FILES["check.py"] + CHECK_COUNT})
    phases = [
        phase(title=MARKUP, goal=f"Count {MARKUP}", budget={"maxTokens": 10}),
        phase("tax", dependencies=["cart"], acceptanceCommands=["python -S noisy.py"], maxAttempts=1),
        phase("ship", dependencies=["cart", "tax"]),
    ]
    document = plan(*phases, goal=f"Extend {MARKUP}", doneWhen=[MARKUP], budget={"maxCostUsd": 5})
    repo.ok("init", stdin=f"Extend the cart {MARKUP}")
    repo.ok("plan", "save", "-", stdin=json.dumps(document))
    _pass_with_a_waiver(repo)
    held = amend(
        repo, reason=f"More tries {MARKUP}", phasePatches={"ship": {"maxAttempts": 5, "title": MARKUP}}
    )
    repo.ok("approve", held.json["id"], "--yes")
    old, new = _claims(repo)
    repo.ok("start", "tax")
    repo.ok("assume", "add", f"Open {MARKUP}", "--confidence", 0.9, "--alternative", f"{MARKUP} :: {MARKUP}")
    repo.write({"shop/tax.py": "RATE = 20\n", "shop/cart.py": GOOD_CART.replace("len(", "1 * len(")})
    assert repo.cli("checkpoint", "-m", f"Tax {MARKUP}").code == 1
    repo.ok("memory", "remember", f"The warehouse closes on Sundays {MARKUP}")
    return Eventful(repo, old, new)


def _pass_with_a_waiver(repo):
    repo.ok("start")
    repo.write({"shop/cart.py": GOOD_CART, MARKED_FILE: f"from shop.cart import count\n# {MARKUP}\n"})
    repo.ok("decide", f"Decided {MARKUP}", "--rationale", MARKUP)
    repo.ok("failure", f"Failed {MARKUP}")
    wrong = repo.ok("assume", "add", f"Wrong {MARKUP}", "--confidence", 0.9, "--link", "shop/cart.py")["id"]
    repo.ok("assume", "invalidate", wrong, "--cause", MARKUP)
    repo.ok("assume", "expand", wrong, "--link", "shop/__init__.py", "--reason", MARKUP)
    repo.ok("usage", "--tokens", 11, "--cost-usd", 1.25)
    assert repo.cli("checkpoint", "-m", MARKUP).code == 1
    repo.ok("waive", "cart", "--reason", f"Nearly there {MARKUP}", "--yes")
    repo.cli("unblock", "cart", "--yes")
    passes(repo)


def _claims(repo):
    repo.write({".keep-coding/evidence/notes.txt": f"before\n{MARKUP}\nafter\n"})
    began = "2020-01-01T00:00:00Z"
    repo.ok("claims", "append", "entity", "--id", "basket", "--type", "module", "--alias", MARKUP)
    repo.ok("claims", "append", "run", "--id", "run_2020-01-01-a", "--started", began, "--tool", MARKUP)
    claim = (
        "claims",
        "append",
        "claim",
        "--subject",
        "basket",
        "--predicate",
        "holds",
        "--produced-by",
        "run_2020-01-01-a",
    )
    old, new = "claim_0000000a", "claim_0000000b"
    repo.ok(
        *claim,
        "--id",
        old,
        "--object",
        "ten apples",
        "--created",
        began,
        "--kind",
        "inference",
        "--basis",
        MARKUP,
    )
    repo.ok(
        *(*claim, "--id", new, "--object", f"twenty pears {MARKUP}", "--created", "2021-01-01T00:00:00Z"),
        *("--supersedes", old, "--command", MARKUP, "--exit-code", 0, "--captured", began),
        *("--ref", "evidence/notes.txt#L2-L2", "--anchor", "shop/cart.py::count"),
    )
    repo.commit(message="Record what the basket holds")
    return old, new
