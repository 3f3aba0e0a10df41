"""Install HEAD in each way that a user might, and use each install away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from scripts.release import tutorial

# Run by the installed Python. One process asks for every page, since each start would take a second.
_EVERY_HELP = """
import sys, typer
from keepcoding.__main__ import run
from keepcoding.cli.app import build

def walk(command, words):
    if run([*words, "--help"]) != 0:
        sys.exit(f"no help for {words}")
    for name, each in getattr(command, "commands", {}).items():
        walk(each, [*words, name])

walk(typer.main.get_command(build()), [])
"""
# For each extra: a command and the settings with which it needs that extra. None gets as far as connecting.
_NEEDS = {
    "eval": ("eval-corpus idle.yaml --yes", {}),
    "memory": (
        "doctor",
        {"KEEP_CODING_MEMORY_MODEL": "none", "KEEP_CODING_MEMORY_MODEL_URL": "http://localhost/v1"},
    ),
    "neo4j": ("memory search cart", {"KEEP_CODING_MEMORY_URL": "bolt://localhost?no=routing"}),
    "postgres": ("memory search cart", {"KEEP_CODING_MEMORY_URL": "postgresql:///shop?host=/nonexistent"}),
    "telemetry": ("memory search cart", {"OTEL_TRACES_EXPORTER": "console"}),
}
_IDLE_EVALUATION = """
outputDirectory: results
taskIds: [split-the-bill]
baseline: {command: [git, --version]}
keepCoding: {command: [git, --version]}
"""


@dataclass(frozen=True)
class Install:
    """A `keep-coding` with the core dependencies only, and an empty folder to use it in."""

    program: Path
    folder: Path

    @property
    def environment(self) -> dict[str, str]:
        installers = Path(sys.executable).parent
        path = os.pathsep.join([str(self.program.parent), os.environ["PATH"], str(installers)])
        return {**os.environ, "PATH": path, **_homes_in(self.program.parents[1])}

    def run(self, *argv: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv,
            cwd=self.folder,
            env={**self.environment, **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )


def tutorial_problems(install: Install) -> list[str]:
    return tutorial.follow(install.folder, install.environment)


def help_problems(install: Install) -> list[str]:
    asked = install.run(install.program.resolve().with_name("python"), "-c", _EVERY_HELP)
    return [asked.stdout[-2000:]] if asked.returncode else []


def hook_problems(install: Install) -> list[str]:
    """Hooks fail open, so nothing else shows that they do not work on this Python."""
    install.run("git", "init", "-q", "hooked")
    payload = '{"session_id": "one", "prompt": "@keep coding Add discounts to the cart"}'
    asking = (
        'cd hooked && echo "$1" | keep-coding hook UserPromptSubmit; cat .git/keep-coding/hook-errors.log'
    )
    said = install.run("sh", "-c", asking, "sh", payload).stdout
    return [] if "plan save" in said else [f"The hook began no project:\n{said}"]


def completion_problems(install: Install) -> Iterator[str]:
    """Through the script that `--show-completion` prints, in a real bash."""
    typing = (
        'eval "$(keep-coding --show-completion)"; COMP_WORDS=(keep-coding $1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); '
        "$(complete -p keep-coding | sed 's/.*-F \\([^ ]*\\).*/\\1/') keep-coding; echo \"${COMPREPLY[*]}\""
    )
    for typed, wanted in {"checkp": "checkpoint", "plan sa": "save", "verify --rep": "--replay"}.items():
        offered = install.run("bash", "-c", typing, "bash", typed).stdout.strip()
        if offered != wanted:
            yield f"`keep-coding {typed}` completes to {offered!r}, not {wanted!r}"


def extra_problems(install: Install, extras: Iterable[str] = _NEEDS) -> Iterator[str]:
    """A missing extra names a command, and that command installs it."""
    install.run("git", "init", "-q", "extras")
    (install.folder / "extras" / "idle.yaml").write_text(_IDLE_EVALUATION)
    for extra in extras:
        said = _ask_for(install, extra)
        advised = re.search(rf"`{extra}` extra.*?Install it with `(.*?)`", said, re.DOTALL)
        if not advised or "Traceback" in said:
            yield f"Without the {extra} extra, Keep Coding says:\n{said}"
        elif (done := install.run("sh", "-c", advised[1])).returncode:
            yield f"`{advised[1]}` fails:\n{done.stdout[-2000:]}"
        elif "Install it with" in (said := _ask_for(install, extra)) or "Traceback" in said:
            yield f"After `{advised[1]}`, Keep Coding says:\n{said}"


def _ask_for(install: Install, extra: str) -> str:
    command, variables = _NEEDS[extra]
    return install.run(install.program, "-C", "extras", *command.split(), **variables).stdout


def _homes_in(place: Path) -> dict[str, str]:
    """Where `uv tool` and pipx are to put things."""
    folders = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "PIPX_HOME": "pipx", "PIPX_BIN_DIR": "bin"}
    return {name: str(place / folder) for name, folder in folders.items()}


def _run(*argv: str | Path, **variables: str) -> None:
    subprocess.run(argv, check=True, env={**os.environ, **variables}, stdout=subprocess.DEVNULL)


def _ways(python: str, source: Path, tools: Path, built: Path) -> dict[str, Callable[[Path], None]]:
    """Each installs into a folder, and leaves the program in its bin/."""
    [wheel], [sdist] = built.glob("*.whl"), built.glob("*.tar.gz")

    def uv_pip(place: Path) -> None:
        _run(tools / "uv", "venv", "-q", "--python", python, place)
        _run(tools / "uv", "pip", "install", "-q", "--python", place / "bin" / "python", sdist)

    def pip(place: Path) -> None:
        _run(python, "-m", "venv", place)
        _run(place / "bin" / "pip", "install", "-q", "--no-compile", f"git+{source.as_uri()}")

    def uv_tool(place: Path) -> None:
        _run(tools / "uv", "tool", "install", "-q", "--python", python, source, **_homes_in(place))

    def pipx(place: Path) -> None:
        options = ["-q", "--python", python, "--pip-args=--no-compile"]
        _run(tools / "pipx", "install", *options, wheel, **_homes_in(place))

    return {"sdist": uv_pip, "pip install git+file": pip, "uv tool install": uv_tool, "pipx, wheel": pipx}


def main(pythons: list[str]) -> int:
    source, tools = Path.cwd(), Path(sys.executable).parent
    built = Path(tempfile.mkdtemp())
    _run(tools / "uv", "build", "-q", "--python", sys.executable, "--out-dir", built, source)
    failed = False
    for python in pythons:
        version = subprocess.check_output([python, "--version"], text=True).strip()
        checks = [tutorial_problems, help_problems, hook_problems, completion_problems, extra_problems]
        for name, install_into in _ways(python, source, tools, built).items():
            scratch = Path(tempfile.mkdtemp())
            install_into(scratch / "install")
            install = Install(
                scratch / "install" / "bin" / "keep-coding", Path(tempfile.mkdtemp(dir=scratch))
            )
            problems = [problem for check in checks for problem in check(install)]
            print(f"{'FAILED' if problems else 'passed'}  {version}  {name}", *problems, sep="\n", flush=True)
            failed |= bool(problems)
            # The rest does not depend on the way of installing, and one extra shows that its advice is right.
            checks = [tutorial_problems, partial(extra_problems, extras=["postgres"])]
            shutil.rmtree(scratch)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
