"""Run docs/tutorial.md as a reader would, in one shell, and compare what it prints with the page.

An `sh` block must succeed. In a `console` block, `$ ` starts a command, which must exit 0 unless it ends in
`# exits N`. The lines under it must be printed in that order, and `…` stands for any text.
"""

import re
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "tutorial.md"
_END_OF_STEP = "::step exited "


@dataclass(frozen=True)
class Step:
    script: str
    shown: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        stated = re.search(r"# exits (\d)$", self.script)
        return int(stated[1]) if stated else 0

    def problem_with(self, output: str, exit_code: int) -> str | None:
        if exit_code != self.exit_code:
            return f"it exited {exit_code}, not {self.exit_code}"
        printed = iter(output.splitlines())
        for line in self.shown:
            pattern = ".*".join(map(re.escape, _squeezed(line).split("…")))
            if line.strip() != "…" and not any(re.fullmatch(pattern, _squeezed(each)) for each in printed):
                return f"it did not print: {line}"
        return None


def steps_in(page: str) -> Iterator[Step]:
    for language, block in re.findall(r"^```(sh|console)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if language == "sh":
            yield Step(f"set -e\n{block}set +e")
            continue
        for exchange in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, *shown = exchange.splitlines()
            yield Step(command, tuple(filter(None, shown)))


def follow(folder: Path, environment: Mapping[str, str], page: Path = PAGE) -> list[str]:
    """Where the page and the `keep-coding` on PATH disagree."""
    steps = list(steps_in(page.read_text(encoding="utf-8")))
    script = "".join(f'{step.script}\necho "{_END_OF_STEP}$?"\n' for step in steps)
    transcript = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout
    *parts, rest = re.split(rf"{_END_OF_STEP}(\d+)\n", transcript)
    problems = [
        f"$ {step.script}\n{output}But {problem}"
        for step, output, code in zip(steps, parts[::2], parts[1::2], strict=False)
        if (problem := step.problem_with(output, int(code)))
    ]
    if len(parts) // 2 < len(steps):
        problems.append(f"The shell stopped in:\n{steps[len(parts) // 2].script}\n{rest}")
    return problems


def _squeezed(line: str) -> str:
    return " ".join(line.split())
