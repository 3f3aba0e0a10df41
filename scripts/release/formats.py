"""Record every stored format with the real command line, with what this release answers about it.

The archive holds `shop/`, a repository with a project under way, and beside it the playbook, an export of
the memory and `replies.json`.
"""

import getpass
import json
import os
import socket
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from keepcoding import __version__
from scripts.release.source import CHECKOUT

FOLDER = CHECKOUT / "tests" / "release" / "formats"
CHECK = "python3 -S check.py"
UNPACKED = "$UNPACKED"  # in replies.json, stands for the folder
HOST_SETTINGS = '{\n    "model": "sonnet"\n}\n'

_FILES = {
    ".gitignore": "__pycache__/\n.claude/\n.mcp.json\n",
    ".claude/settings.json": HOST_SETTINGS,
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "check.py": "from shop.cart import total\n\nassert total([1, 2]) == 3\nprint('fine')\n",
}
_CONTRACT = {
    "goal": "Add discounts, a bill and tax to the shop",
    "deliverables": ["discount()", "bill()", "tax()"],
    "doneWhen": ["A bill shows the discounted total"],
    "selectiveTests": {"fullSuiteCommands": [CHECK]},
    "budget": {"maxTokens": 1_000_000},
    "playbookOptIn": True,
}
_QUESTIONS = (
    "status",
    "log",
    "plan show",
    "plan show --version 1",
    "assume list",
    "verify",
    "policy log",
    "claims query cart --history --lines",
    "claims query discount",
    "claims stale",
    "memory state Alice --history",
    "memory state Alice --at 2024-06-01",
)


class _Shop:
    """Runs with a bare environment, so that nothing of this machine gets into a record."""

    def __init__(self, folder: Path, home: str) -> None:
        self.root = folder / "shop"
        # Where PATH leads to the program, the hosts' files hold its bare name.
        self._program = Path(home, "keep-coding")
        self._program.symlink_to(Path(sys.executable).with_name("keep-coding"))
        self._environment = {
            "PATH": f"/usr/bin:/bin:{home}",
            "HOME": home,
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "KEEP_CODING_MEMORY_EMBEDDER": "none",
            "KEEP_CODING_PLAYBOOK_PATH": str(folder / "playbook.db"),
        }

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def git(self, *words: str) -> bytes:
        return subprocess.check_output(["git", *words], cwd=self.root, env=self._environment)

    def run(self, *words: str, stdin: object = "", exits: int = 0) -> Any:
        own, rest = (words[: words.index("--")], words[words.index("--") :]) if "--" in words else (words, ())
        finished = subprocess.run(
            [self._program, *own, "--json", "--yes", *rest],
            cwd=self.root,
            env=self._environment,
            input=stdin if isinstance(stdin, str) else json.dumps(stdin),
            capture_output=True,
            text=True,
        )
        if finished.returncode != exits:
            sys.exit(f"{words} exited {finished.returncode}:\n{finished.stdout}{finished.stderr}")
        return json.loads(finished.stdout)


def record() -> Path:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as home:
        folder = Path(scratch).resolve()
        shop = _Shop(folder, home)
        _set_up(shop)
        _work(shop)
        _remember(shop)
        replies = {question: shop.run(*question.split()) for question in _QUESTIONS}
        (folder / "replies.json").write_text(json.dumps(replies, indent=1).replace(str(folder), UNPACKED))
        shop.git("config", "--unset", "keepcoding.command")
        _refuse_traces_of_this_machine(folder, shop)
        archive = FOLDER / f"{__version__}.tar.xz"
        FOLDER.mkdir(exist_ok=True)
        with tarfile.open(archive, "w:xz") as packing:
            packing.add(folder, ".", filter=_without_owner)
    return archive


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def _phase(name: str, **fields: object) -> dict[str, object]:
    basics = {"id": name, "goal": f"Add {name}() to the shop", "allowedScope": ["shop/**"]}
    return {**basics, "acceptanceCommands": [CHECK], **fields}


def _set_up(shop: _Shop) -> None:
    shop.write(_FILES)
    shop.git("init", "-q", "-b", "main", "--template=")
    shop.git("config", "user.name", "Developer")
    shop.git("config", "user.email", "developer@example.com")
    shop.git("add", "-A")
    shop.git("commit", "-q", "-m", "Open the shop")
    shop.run("install", "claude")
    shop.run("policy", "allow", "terraform")
    shop.run("init", stdin="Add discounts, a bill and tax to the shop")
    phases = [_phase("discount", requiresApproval=True), _phase("bill", dependencies=["discount"])]
    shop.run("plan", "save", "-", stdin={"contract": _CONTRACT, "phases": phases})


def _work(shop: _Shop) -> None:
    """Two phases pass, with one of each record on the way. A third is left under way."""
    shop.run("start", "discount")
    shop.run(
        "claims", "capture", "--subject", "cart", "--anchor", "shop/cart.py::total", "--", *CHECK.split()
    )
    shop.run("decide", "Round down", "--rationale", "Prices are whole cents", "--alternative", "Round up")
    shop.run("failure", "Floats lose cents")
    shop.run("usage", "--tokens", "1200", "--cost-usd", "0.02")
    cents = shop.run("assume", "add", "Prices are in cents", "--confidence", "0.5", "--link", "shop/cart.py")
    shop.run("assume", "confirm", cents["id"], "--evidence", "The feed has no decimals")
    shop.write({"shop/discount.py": "def discount(total):\n    return total * 9 // 10\n", "stray.py": ""})
    shop.run("checkpoint", "-m", "Add discounts", exits=1)
    (shop.root / "stray.py").unlink()
    shop.run("checkpoint", "-m", "Add discounts", exits=1)
    shop.run("approve", "discount")
    shop.run("checkpoint", "-m", "Add discounts")

    shop.run("plan", "amend", "-", stdin={"reason": "The bill needs tax", "addPhases": [_phase("tax")]})
    shop.run("start", "bill")
    shop.write({"shop/bill.py": "def bill(total):\n    return f'${total}'\n"})
    dollars = shop.run(
        "assume", "add", "Bills are in dollars", "--confidence", "0.7", "--link", "shop/bill.py"
    )
    shop.run("assume", "invalidate", dollars["id"], "--cause", "The shop sells in euros")
    shop.write({"shop/bill.py": "def bill(total):\n    return f'{total} EUR'\n"})
    shop.run("checkpoint", "-m", "Print a bill")
    shop.run("start", "tax")


def _remember(shop: _Shop) -> None:
    for company, since in (("Acme", "2024-01-01"), ("Beta", "2025-01-01")):
        fact = f"Person:Alice works_at Company:{company}"
        shop.run("memory", "remember", f"Alice joined {company}", "--fact", fact, "--at", since)
    shop.run("memory", "export", "../memory.jsonl")


def _refuse_traces_of_this_machine(folder: Path, shop: _Shop) -> None:
    contents = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    contents[shop.root / ".git" / "objects"] = shop.git("cat-file", "--batch-all-objects", "--batch")
    traces = (CHECKOUT, folder, f"{Path.home()}/", f"{getpass.getuser()}@", f"@{socket.gethostname()}")
    found = [
        f"{path.relative_to(folder)} holds {trace}"
        for path, data in contents.items()
        for trace in traces
        if os.fsencode(trace) in data
    ]
    if found:
        sys.exit("\n".join(found))
