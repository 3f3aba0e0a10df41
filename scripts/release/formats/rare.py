"""What fewer projects store.

`shop/` has a finished project, and a second with all that waits for or came from the operator; a learned
record; and a memory with vectors, which `memory.sql` holds as PostgreSQL does. In `killed/` a checkpoint
died after it had moved the branch, and in `torn/` a write of claims. `lab/` has an unfinished evaluation.
"""

import json
import re
import signal
import sys

from scripts.release.formats.shop import CHECK, Shop, phase
from tests.memory.servers import POSTGRES, Endpoint, postgres_server

NAMESPACE = "recorded"
LEARNED_TEST = "tests/test_cart.py"
MEMORY_QUESTION = "memory state Alice --history"

_TESTS = {
    LEARNED_TEST: "from shop.cart import total\n\n\ndef test_total():\n    assert total([1]) == 1\n",
    "tests/test_import.py": "import shop.cart\n\n\ndef test_it_loads():\n    assert shop.cart\n",
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = -p no:cacheprovider --assert=plain\n",
}
_QUESTIONS = ("status", "log --all", "plan show", "verify", "claims list", MEMORY_QUESTION)
# Runs a command, and is killed at the first thing that it does after the one that names a word.
_KILLED_AFTER = """
import os, sys
from keepcoding.__main__ import run

word, seen = sys.argv[1], False
def watch(event, details):
    global seen
    if event in ("subprocess.Popen", "os.rename"):
        if seen:
            os.kill(os.getpid(), 9)
        seen = word in str(details[1])
sys.addaudithook(watch)
run(sys.argv[2:])
"""


def memory_settings(endpoint: Endpoint) -> dict[str, str]:
    settings = {
        "EMBEDDER": "openai",
        "EMBEDDING_MODEL": "bag-of-words",
        "EMBEDDING_URL": endpoint.url,
        "RESOLUTION": "vector",
        "NAMESPACE": NAMESPACE,
    }
    return {f"KEEP_CODING_MEMORY_{name}": value for name, value in settings.items()}


def make(shop: Shop) -> None:
    shop.open({**_TESTS, "keep-coding.toml": 'protected = ["LICENSE"]\n'})
    _finish_a_project(shop)
    _leave_work_open(shop)
    _kill_a_checkpoint(shop.beside("killed"))
    _tear_a_claim(shop.beside("torn"))
    _evaluate(shop.beside("lab"))
    endpoint = Endpoint()
    try:
        shop.environment |= memory_settings(endpoint)
        _remember(shop)
        shop.record_replies(_QUESTIONS)
        _remember_in_postgres(shop)
    finally:
        endpoint.stop()


def _plan(shop: Shop, goal: str, *phases: object) -> None:
    shop.run("init", stdin=goal)
    contract = {"goal": goal, "deliverables": ["shop/"], "doneWhen": ["check.py passes"]}
    shop.run("plan", "save", "-", stdin={"contract": contract, "phases": phases})


def _finish_a_project(shop: Shop) -> None:
    _plan(shop, "Add a count to the shop", phase("count", verificationKind="maintenance"))
    shop.run("start")
    shop.write({"shop/count.py": "count = len\n", "notes.txt": "Mine\n"})
    shop.run("leave-out", "notes.txt")
    shop.run("checkpoint", "-m", "Count")
    (shop.root / "notes.txt").unlink()
    shop.run("confirm", "1", "--note", "I counted them")
    shop.run("complete")


def _leave_work_open(shop: Shop) -> None:
    shop.run("policy", "allow", "--env", "SHOP_REGION")
    shop.run("policy", "deny", "--env", "SHOP_TOKEN")
    shop.run("policy", "allow-secret", "fixtures/**")
    shop.run("policy", "allow-weakening", "attempts")
    shop.run("policy", "critic", "python3 critic.py")
    phases = [
        phase("tax", budget={"maxTokens": 100}, requiresApproval=True, verificationKind="maintenance"),
        phase("post", allowedScope=["post/**"], parallelSafe=True),
        phase("bill", budget={"maxTokens": 5000}),
    ]
    _plan(shop, "Add tax, postage and a bill to the shop", *phases)
    _pass_with_the_operator(shop)
    shop.run("index", "--learn", "pytest")

    [worktree] = shop.run("parallel", "post")["worktrees"]
    shop.write({f"{worktree['path']}/post/rate.py": "RATE = 5\n"})
    shop.run("start", "bill")
    shop.write({"shop/bill.py": "FIRST_TRY = True\n"})
    shop.run("restore", "bill")
    _converse(shop)
    shop.run("request", "bill", "--question", "Which currency?", "--reason", "The request names none")
    shop.run(
        "plan", "amend", "-", stdin={"reason": "More tries", "phasePatches": {"bill": {"maxAttempts": 5}}}
    )
    wider = {"bill": {"allowedScope": ["shop/**", "docs/**"]}}
    shop.run("plan", "amend", "-", stdin={"reason": "Describe it", "phasePatches": wider}, exits=1)


def _pass_with_the_operator(shop: Shop) -> None:
    shop.run("start", "tax")
    shop.run("request", "--scope", "rates.txt", "--reason", "The rates are data")
    shop.run("approve", "tax")
    shop.write({"shop/tax.py": "RATE = 20\n", "rates.txt": "20\n"})
    shop.run("decide", "Rounding goes down", "--rationale", "Prices are whole cents")
    wrong = shop.run("assume", "add", "One rate", "--confidence", "0.9", "--link", "shop/tax.py")["id"]
    shop.run("assume", "invalidate", wrong, "--cause", "Books have their own")
    shop.run("assume", "expand", wrong, "--link", "shop/cart.py", "--reason", "It sums them")
    shop.run("usage", "--tokens", "101")
    shop.run("checkpoint", "-m", "Add tax", exits=1)
    shop.run("waive", "tax", "--reason", "Nearly there")
    shop.run("unblock", "tax")
    shop.run("checkpoint", "-m", "Add tax", exits=1)
    shop.run("approve", "tax")
    shop.run("checkpoint", "-m", "Add tax")


def _converse(shop: Shop) -> None:
    """A conversation that owns the work, and whose transcript has been read so far."""
    transcript = shop.root.with_name("transcript.jsonl")
    transcript.touch()
    edit = {"tool_name": "Write", "tool_input": {"file_path": str(shop.root / "shop/bill.py")}}
    payload = {"session_id": "one", "cwd": str(shop.root), "transcript_path": str(transcript), **edit}
    shop.start("keep-coding", "hook", "PreToolUse", stdin=payload)
    answer = {"type": "assistant", "message": {"id": "a", "usage": {"input_tokens": 700, "output_tokens": 7}}}
    transcript.write_text(json.dumps(answer) + "\n")
    shop.start("keep-coding", "hook", "PreToolUse", stdin=payload)


def _kill_after(shop: Shop, word: str, *arguments: str) -> None:
    shop.start(sys.executable, "-P", "-c", _KILLED_AFTER, word, *arguments, exits=-signal.SIGKILL)


def _kill_a_checkpoint(shop: Shop) -> None:
    shop.open({})
    _plan(shop, "Add a count to the shop", phase("count", verificationKind="maintenance"))
    shop.run("start")
    shop.write({"shop/count.py": "count = len\n"})
    _kill_after(shop, "--create-reflog", "checkpoint", "-m", "Count")


def _tear_a_claim(shop: Shop) -> None:
    shop.open({})
    shop.run("claims", "init", "--at-root")  # Only there does one write change several files.
    _kill_after(shop, "entities.json", "claims", "capture", "--subject", "cart", "--", *CHECK.split())
    for lock in shop.root.glob("graph/*.lock"):  # Elsewhere, the process that it names may be alive.
        lock.unlink()


def _evaluate(lab: Shop) -> None:
    """Of two tasks, the second cannot be set up until READY is set."""
    tasks = [
        {
            "id": name,
            "prompt": "Write the answer to everything into the file answer.txt.",
            "initialFiles": {"README.md": "A start.\n"},
            "verifier": {"assertions": [{"path": "answer.txt", "contains": ["42"]}]},
        }
        for name in ("first", "second")
    ]
    ready = 'test "$KEEP_CODING_EVAL_TASK_ID" = first || test -n "$READY"'
    config = {
        "corpusFile": "corpus.json",
        "outputDirectory": "results",
        "repetitions": 1,
        "sandbox": "none",
        "baseline": {"command": ["sh", "-c", "echo 41 > answer.txt"]},
        "keepCoding": {"setup": [["sh", "-c", ready]], "command": ["sh", "-c", "echo 42 > answer.txt"]},
    }
    lab.write(
        {"corpus.json": json.dumps({"schemaVersion": 1, "tasks": tasks}), "eval.json": json.dumps(config)}
    )
    lab.run("eval-corpus", "eval.json", exits=4)
    (lab.root / "results" / "summary.png").unlink(missing_ok=True)  # large, and never read again


def _remember(shop: Shop) -> None:
    shop.environment["KEEP_CODING_MEMORY_EXCLUSIVE"] = "drives"
    for said, fact, since in (
        ("Alice bought a car", "Thing:car", "2023-01-01"),
        ("Alice polished it", "Thing:automobile", "2024-01-01"),
        ("Alice took to a bicycle", "Thing:bicycle", "2025-01-01"),
    ):
        shop.run("memory", "remember", said, "--fact", f"Person:Alice drives {fact}", "--at", since)
    del shop.environment["KEEP_CODING_MEMORY_EXCLUSIVE"]
    for turn in ("Bob: who has a car?", "Alice: not me any more"):
        shop.run("memory", "remember", turn, "--source-type", "CONVERSATION", "--thread", "lunch")


def _remember_in_postgres(shop: Shop) -> None:
    shop.run("memory", "export", "../memory.jsonl")
    with postgres_server() as url:
        shop.environment["KEEP_CODING_MEMORY_URL"] = url
        shop.run("memory", "import", "../memory.jsonl")
        shop.run("memory", "retry")
        dump = shop.start(str(POSTGRES.resolve().with_name("pg_dump")), "--inserts", "--no-owner", url)
    # Those lines are for psql, and for one version of the server.
    shop.root.with_name("memory.sql").write_text(re.sub(r"(?m)^(\\|SET |--).*\n", "", dump))
