"""The real program under a cap on its memory, and throw-away repositories to run it in."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.projects import FILES, GOOD_CART, passes, started
from tests.support import Repo

CAP_MEGABYTES = 256
ENDLESS = Path("/dev/zero")

# A child's peak memory starts at its parent's, so this small process stands in between. RLIMIT_AS would also
# count libraries and what threads only reserve, which differ between machines. RLIMIT_CPU ends a runaway.
_LAUNCHER = """
import os, resource, signal, sys, time
report, megabytes, *argv = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_DATA, (int(megabytes) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (300, 300))
started = time.perf_counter()
child = os.posix_spawn(argv[0], argv, {**os.environ, "OPENBLAS_NUM_THREADS": "1"})
signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
_, status, usage = os.wait4(child, 0)
with open(report, "w") as file:
    print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss, file=file)
"""


@dataclass
class Outcome:
    code: int
    text: str
    seconds: float
    megabytes: float


@dataclass
class Call:
    repo: Repo
    arguments: list
    stdin: bytes | Path = b""
    program: Path = Repo.PROGRAM
    talk: object = None  # for a server: given the process, it returns the server's answer and stops it
    afterwards: object = str  # returns more text to judge, such as a log

    def run(self, cap_megabytes=CAP_MEGABYTES):
        with tempfile.TemporaryDirectory() as folder:
            report, source = Path(folder, "report"), self.stdin
            if isinstance(source, bytes):
                (source := Path(folder, "input")).write_bytes(self.stdin)
            argv = [
                sys.executable,
                "-S",
                "-c",
                _LAUNCHER,
                report,
                cap_megabytes,
                self.program,
                *self.arguments,
            ]
            with (
                source.open("rb") as stdin,
                subprocess.Popen(
                    list(map(str, argv)),
                    cwd=self.repo.root,
                    stdin=subprocess.PIPE if self.talk else stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                ) as process,
            ):
                text = (self.talk(process) if self.talk else "") + process.stdout.read()
            code, seconds, kilobytes = report.read_text().split()
        return Outcome(int(code), text + self.afterwards(), float(seconds), int(kilobytes) / 1024)


class Stage:
    """Each repository that it hands out is a new copy."""

    def __init__(self, folder):
        self._folder = folder

    def shop(self):
        return self._copy(self._shop)

    def initialised(self):
        return self._copy(self._initialised)

    def checkpointed(self):
        return self._copy(self._checkpointed)

    def with_huge_file(self, pattern, most_bytes):
        """A checkpointed project in whose HEAD this file has become zeros, which take little room in Git."""
        repo = self.checkpointed()
        blob = self._zeros(most_bytes + 1)
        (path,) = repo.root.glob(f".keep-coding/**/{pattern}")
        repo.git("update-index", "--cacheinfo", f"100644,{blob},{path.relative_to(repo.root)}")
        repo.git("commit", "-q", "--amend", "--no-edit")
        return repo

    def _zeros(self, size):
        note = self._folder / f"zeros-{size}"
        if not note.exists():
            stored = ("-c", "core.compression=1", "hash-object", "-w", sparse(note.with_suffix(".bin"), size))
            note.write_text(self._shop.git(*stored))
        return note.read_text()

    @cached_property
    def _shop(self):
        repo = Repo.create(self._folder / "shop")
        for key, value in {"user.name": "Developer", "user.email": "developer@example.com"}.items():
            repo.git("config", key, value)
        repo.commit(FILES)
        return repo

    @cached_property
    def _initialised(self):
        repo = self.shop()
        repo.ok("init", stdin="Extend the cart")
        return repo

    @cached_property
    def _checkpointed(self):
        repo = started(self.shop())
        repo.write({"shop/cart.py": GOOD_CART})
        passes(repo)
        return repo

    def new_folder(self):
        return Path(tempfile.mkdtemp(dir=self._folder)).resolve()

    def _copy(self, repo):
        root = self.new_folder()
        shutil.copytree(repo.root, root, dirs_exist_ok=True)
        (root / ".git/objects/info/alternates").write_text(f"{self._shop.root}/.git/objects\n")
        return Repo(root)


def sparse(path, size=8 * 1024**3):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.truncate(path, size)
    return path


def saving(stage, suffix, document):
    repo = stage.initialised()
    text = document if isinstance(document, str) else json.dumps(document)
    (repo.root / f"plan{suffix}").write_text(text)
    return Call(repo, ["plan", "save", f"plan{suffix}"])


def hook_call(repo, payload, **options):
    """Without the hook's own limit of time, which a busy machine could reach first."""
    patient = "from keepcoding import __main__, hooks; hooks.fast_path.MAX_SECONDS = 0; __main__.main()"
    arguments = ["-c", f"import keepcoding.hooks.fast_path; {patient}", "hook", "PreToolUse"]
    return Call(repo, arguments, payload, program=Path(sys.executable), **options)


def mcp_call(repo, *requests):
    """The input stays open until each request is answered, since the server drops what is in hand at its end."""
    client = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    opening = [{"id": 1, "method": "initialize", "params": client}, {"method": "notifications/initialized"}]
    session = "".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in (*opening, *requests))

    def talk(process):
        with process.stdin:
            process.stdin.write(session)
            process.stdin.flush()
            return "".join(process.stdout.readline() for _ in range(1 + len(requests)))

    return Call(repo, ["mcp"], talk=talk)
