"""A small repository, and the installed command line to work in it with."""

import json
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

CHECK = "python3 -S check.py"
HOST_SETTINGS = '{\n    "model": "sonnet"\n}\n'
UNPACKED = "$UNPACKED"  # in replies.json, stands for the folder

_FILES = {
    ".gitignore": "__pycache__/\n.claude/\n.mcp.json\n",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "check.py": "from shop.cart import total\n\nassert total([1, 2]) == 3\nprint('fine')\n",
}


def phase(name: str, **fields: object) -> dict[str, object]:
    basics = {"id": name, "goal": f"Add {name}() to the shop", "allowedScope": ["shop/**"]}
    return {**basics, "acceptanceCommands": [CHECK], **fields}


class Shop:
    """Runs with a bare environment, so that nothing of this machine gets into a record."""

    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self.home = home
        # Where PATH leads to the program, the hosts' files hold its bare name.
        for name in ("keep-coding", "pytest"):
            if not (home / name).exists():
                (home / name).symlink_to(Path(sys.executable).with_name(name))
        self.environment = {
            "PATH": f"{home}:/usr/bin:/bin",
            "HOME": str(home),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "KEEP_CODING_MEMORY_EMBEDDER": "none",
            "KEEP_CODING_PLAYBOOK_PATH": str(root.with_name("playbook.db")),
        }

    def beside(self, name: str) -> "Shop":
        return Shop(self.root.with_name(name), self.home)

    def open(self, files: Mapping[str, str]) -> None:
        self.write({**_FILES, **files})
        self.git("init", "-q", "-b", "main", "--template=")
        self.git("config", "user.name", "Developer")
        self.git("config", "user.email", "developer@example.com")
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Open the shop")

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def git(self, *words: str) -> bytes:
        return subprocess.check_output(["git", *words], cwd=self.root, env=self.environment)

    def run(self, *words: str, stdin: object = "", exits: int = 0) -> Any:
        own, rest = (words[: words.index("--")], words[words.index("--") :]) if "--" in words else (words, ())
        return json.loads(self.start("keep-coding", *own, "--json", "--yes", *rest, stdin=stdin, exits=exits))

    def start(self, *argv: str, stdin: object = "", exits: int = 0) -> str:
        finished = subprocess.run(
            argv,
            cwd=self.root,
            env=self.environment,
            input=stdin if isinstance(stdin, str) else json.dumps(stdin),
            capture_output=True,
            text=True,
        )
        if finished.returncode != exits:
            sys.exit(f"{argv} exited {finished.returncode}:\n{finished.stdout}{finished.stderr}")
        return finished.stdout

    def record_replies(self, questions: Iterable[str]) -> None:
        replies = json.dumps({question: self.run(*question.split()) for question in questions}, indent=1)
        self.root.with_name("replies.json").write_text(replies.replace(str(self.root.parent), UNPACKED))
