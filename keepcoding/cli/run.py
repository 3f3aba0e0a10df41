"""The `run` command."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import UsageError
from keepcoding.domain.spending import duration
from keepcoding.domain.status_report import status_text
from keepcoding.git.repository import Repository
from keepcoding.system.documents.reader import read_text

if TYPE_CHECKING:
    from keepcoding.run.main import RunReply

commands = typer.Typer()


@command(commands, "run", example="run --prompt request.md", panel="Work")
def run(
    invocation: Invocation,
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="-- ARGUMENTS", help="For the agent, such as --model X.")
    ] = None,
    prompt: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The request; `-` is standard input. Without it, carry on."),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(
            "--host",
            metavar="HOST",
            help="claude, codex, geminicli, opencode or copilot; by default, detected.",
        ),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Any program. It gets each prompt on standard input."),
    ] = None,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, max=16, help="parallelSafe phases at once.")
    ] = 1,
    review: Annotated[bool, typer.Option("--review", help="Have a fresh agent review each change.")] = False,
    allow: Annotated[
        list[str] | None, typer.Option(metavar="COMMAND", help="Let the agent run this too; may be repeated.")
    ] = None,
    max_cost_usd: Annotated[
        float | None, typer.Option(metavar="X", help="Stop once the project has cost this much.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop once the project has used this many.")
    ] = None,
    max_time: Annotated[str | None, typer.Option(metavar="TIME", help="Stop after this, such as 8h.")] = None,
    idle_time: Annotated[
        str, typer.Option(metavar="TIME", help="End an agent that prints nothing new for this long.")
    ] = "30m",
) -> None:
    """Take a request to a proved branch, unattended. Run it again to resume."""
    repo = Repository.at(invocation.directory)
    if arguments and not arguments[0].startswith("-") and agent is None:
        hint = "Give the request with --prompt FILE. Options for the agent go after `--`."
        raise UsageError("usage", f"Unexpected argument `{arguments[0]}`.", hint)
    from keepcoding.cli.run_display import RunDisplay
    from keepcoding.run import main
    from keepcoding.run.session import Session
    from keepcoding.run.settings import Settings, choose_agent, seconds_in
    from keepcoding.workflow.changes.worktrees import outside_worktrees

    settings = Settings(
        max_seconds=None if max_time is None else seconds_in(max_time, "--max-time"),
        idle_seconds=seconds_in(idle_time, "--idle-time"),
        agent=choose_agent(host, agent, arguments or [], invocation.directory, repo.root),
        jobs=jobs,
        review=review,
        allowed_commands=allow or [],
        max_cost_usd=max_cost_usd,
        max_tokens=max_tokens,
    )
    file = None if prompt is None else invocation.file(prompt)
    request = None if prompt is None else read_text(file, "prompt")
    display = RunDisplay()
    session = Session(outside_worktrees(repo), settings, display.say)
    try:
        with display.showing(session):
            reply = main.run(session, request, file, display.ask_about_plan if invocation.will_ask else None)
    except KeyboardInterrupt:
        Screen(sys.stderr).line("Stopped. No agent is running, and the same command resumes.")
        raise
    invocation.show(reply, _show_summary)


def _show_summary(screen: Screen, reply: "RunReply") -> None:
    from keepcoding.cli.run_display import spending

    screen.line(f"\n{status_text(reply)}\n")
    facts = [duration(reply.duration_ms), *spending(reply.tokens, reply.cost_usd)]
    screen.line((f"{' · '.join(facts)} · the agents' output is in {reply.log_directory}", "faint"))
    if reply.error:
        screen.line(("Stopped: ", "bad"), reply.error.message)
