"""The `eval-corpus` command."""

from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import UsageError
from keepcoding.domain.text import counted
from keepcoding.evaluation.tables import arms_side_by_side
from keepcoding.operations import evaluation

commands = typer.Typer()

_MAX_FAILURES_SHOWN = 5


@command(commands, "eval-corpus", example="eval-corpus claude --jobs 4", panel="Evaluate")
def eval_corpus(
    invocation: Invocation,
    config: Annotated[
        str,
        typer.Argument(
            metavar="CONFIG", help="A file, or a built-in configuration: claude, codex or geminicli."
        ),
    ],
    agent_arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="-- ARGUMENTS", help="Added to the command of each arm, such as --model X."),
    ] = None,
    tasks: Annotated[
        list[str] | None, typer.Option("--task", metavar="ID", help="Only this task; may be repeated.")
    ] = None,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, max=evaluation.MAX_JOBS, help="Pairs of runs at once.")
    ] = 1,
    repetitions: Annotated[
        int | None, typer.Option(min=1, max=10, help="Pairs of runs for each task.")
    ] = None,
    output: Annotated[str | None, typer.Option(metavar="DIR", help="Where the results go.")] = None,
    run: Annotated[bool, typer.Option("--run", help="Compare the baseline with `keep-coding run`.")] = False,
    list_tasks: Annotated[bool, typer.Option("--list", help="List the tasks, and run nothing.")] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Try each verifier on right and wrong solutions, with no agent.")
    ] = False,
    freeze: Annotated[
        bool, typer.Option("--freeze", help="Check, then write the corpus's lock file.")
    ] = False,
) -> None:
    """Measure whether an agent does better with Keep Coding. Run it again to resume."""
    invocation.confirmed = True  # naming the configuration is the operator's consent to its commands
    chosen = {"config": config, "task_ids": tasks}
    if agent_arguments and not agent_arguments[0].startswith("-"):
        hint = "Name a task with --task ID. Options for the agent go after `--`."
        raise UsageError("usage", f"Unexpected argument `{agent_arguments[0]}`.", hint)
    if list_tasks and (check or freeze):
        raise UsageError("usage", "--list cannot be combined with --check or --freeze.", "Give one of them.")
    if list_tasks:
        invocation.run(evaluation.evaluation_list, _show_tasks, **chosen)
    elif check or freeze:
        invocation.run(evaluation.evaluation_check, _show_check, **chosen, jobs=jobs, freeze=freeze)
    else:
        settings = {
            "jobs": jobs,
            "repetitions": repetitions,
            "output": output,
            "run": run,
            "agent_arguments": agent_arguments,
        }
        invocation.run(evaluation.evaluation_run, _show_comparison, **chosen, **settings)


def _show_tasks(screen: Screen, reply: evaluation.TaskListReply) -> None:
    screen.table([[(task.id, "strong"), task.category, task.title] for task in reply.tasks], indent="")


def _show_check(screen: Screen, reply: evaluation.CorpusCheckReply) -> None:
    for task in reply.tasks:
        tried = f" (tried: {', '.join(task.tried)})"
        screen.line(
            ("unsound ", "bad") if task.problems else ("sound   ", "good"), task.task_id, (tried, "faint")
        )
        for problem in task.problems:
            screen.line("  ", problem.replace("\n", "\n    "))
    if reply.lock_file:
        screen.line(f"Frozen in {reply.lock_file}")


def _show_comparison(screen: Screen, reply: evaluation.CorpusRunReply) -> None:
    screen.line((str(reply.headline or "No pair of runs was completed."), "strong"))
    if reply.overall:
        screen.line()
        screen.table(arms_side_by_side(reply.overall))
        screen.line()
    screen.line(
        f"{counted(reply.new_runs, 'new run')} in {reply.output_directory}; isolation: {reply.isolation}."
    )
    for warning in reply.warnings:
        screen.line(("Warning: ", "warning"), warning)
    for failure in reply.harness_failures[:_MAX_FAILURES_SHOWN]:
        screen.line(("Harness failure: ", "bad"), f"{failure.task_id} ({failure.arm}): {failure.message}")
    if (more := len(reply.harness_failures) - _MAX_FAILURES_SHOWN) > 0:
        screen.line(f"and {more} more")
