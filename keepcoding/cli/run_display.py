"""Show a run: a line for each event and, on a terminal, a live view below those lines."""

import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer

from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.records import PhaseStatus
from keepcoding.domain.spending import amount
from keepcoding.domain.text import decode, one_line, printable
from keepcoding.run.planning import PlanAnswer
from keepcoding.run.session import Session, Tone
from keepcoding.system.scratch import scratch_folder

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_MAX_ROWS = 16
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_STYLES = {"plain": "", "good": "green", "bad": "red", "warning": "yellow", "faint": "dim"}


class RunDisplay:
    def __init__(self) -> None:
        self._live: Live | None = None
        self._started = time.time()
        self._printing = threading.Lock()

    def say(self, message: str, tone: Tone) -> None:
        clock, message = f"{_clock(time.time() - self._started)}  ", " ".join(printable(message).splitlines())
        with self._printing:
            if self._live is None:
                Screen(sys.stderr).line((clock, "faint"), (message, tone))
            else:
                from rich.text import Text

                self._live.console.print(
                    Text.assemble((clock, "dim"), (message, _STYLES[tone])), soft_wrap=True
                )

    @contextmanager
    def showing(self, session: Session) -> Iterator[None]:
        self._session = session
        # SIGTERM then ends the run as Ctrl-C does, which restores the terminal and records the usage.
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        self._start_view()
        try:
            yield
        finally:
            self._stop_view()
            signal.signal(signal.SIGTERM, handler)

    def _start_view(self) -> None:
        """Each view is new, because one that is restarted erases as many lines as it last had."""
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                get_renderable=lambda: _view(self._session),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def _stop_view(self) -> None:
        if self._live:
            self._live.stop()

    def ask_about_plan(self, plan: str) -> PlanAnswer:
        self._stop_view()
        try:
            while True:
                choice = typer.prompt("Accept, edit or reject this plan? [a/e/r]", err=True).strip().lower()
                if choice in ("a", "accept", "y", "yes"):
                    return PlanAnswer("accept")
                if choice in ("e", "edit"):
                    return PlanAnswer("edit", _edited(plan))
                if choice in ("r", "reject", "n", "no"):
                    question = "What should the agent change? Leave this empty to abandon the job"
                    return PlanAnswer(
                        "reject", typer.prompt(question, "", show_default=False, err=True).strip()
                    )
        except typer.Abort:
            raise KeyboardInterrupt from None
        finally:
            self._start_view()


def _edited(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with scratch_folder("plan") as folder:
        (file := folder / "plan.json").write_text(f"{text}\n", encoding="utf-8")
        try:
            subprocess.run([*shlex.split(editor), file], stdout=sys.stderr, check=False)
        except (OSError, ValueError):
            message = f"The editor `{one_line(editor)}` cannot be started."
            raise PrerequisiteError(
                "missing-program", message, "Set EDITOR, and run the same command."
            ) from None
        return decode(file.read_bytes())


def spending(tokens: int, cost_usd: float) -> list[str]:
    return [f"{tokens:,} tokens"] * bool(tokens) + [amount("cost", round(cost_usd, 2))] * bool(cost_usd)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes:02}:{rest:02}"


def _view(session: Session) -> "RenderableType":
    from rich.console import Group
    from rich.text import Text

    overview, activities, now = session.latest, session.activities.copy(), time.time()
    phases = (
        [each for each in overview.phases if each.status is not PhaseStatus.SUPERSEDED] if overview else []
    )
    passed = sum(each.has_passed for each in phases)
    facts = [f"{passed} of {len(phases)} phases passed"] * bool(phases) + [_clock(now - session.started)]
    facts += spending(*overview.spent()[:2]) if overview else []
    rows = [Text(), Text(" · ".join(facts), "bold")]
    shown = {
        each.id for each in sorted(phases, key=lambda p: (p.id not in activities, p.has_passed))[:_MAX_ROWS]
    }
    width = max(map(len, [*shown, "project"]))
    for name, phase in [*((each.id, each) for each in phases if each.id in shown), ("", None)]:
        title = f"{name or 'project':<{width}}"
        if activity := activities.get(name):
            mark = _SPINNER[int(now * 4) % len(_SPINNER)]
            step = f"  {mark} {title}  {activity.step} {_clock(now - activity.started)}  "
            rows.append(Text.assemble((step, "cyan"), (one_line(activity.detail), "dim")))
        elif phase and phase.has_passed:
            rows.append(Text(f"  ✓ {title}  {(phase.commit or '')[:7]}", "green"))
        elif phase:
            is_held = phase.blocked or phase.status is PhaseStatus.AWAITING_APPROVAL
            status = phase.status.lower().replace("_", " ")
            rows.append(
                Text(f"  {'!' if is_held else '·'} {title}  {status}", "yellow" if is_held else "dim")
            )
    for row in rows:
        row.no_wrap, row.overflow = True, "ellipsis"
    return Group(*rows)
