"""The `init`, `follow` and `complete` commands."""

import json
from typing import Annotated

import typer

from keepcoding.cli.derived import argument, operation_command
from keepcoding.cli.gate_report import show_gates
from keepcoding.cli.invocation import Invocation, Repo, command
from keepcoding.cli.screen import Screen
from keepcoding.operations import project as operations
from keepcoding.system import locations
from keepcoding.system.documents.reader import read_text

commands = typer.Typer()


@command(commands, "init", example="init --prompt request.md", panel="Work")
def init(
    invocation: Invocation,
    repo: Repo = None,
    prompt: Annotated[str, typer.Option(metavar="FILE", help="The request; `-` is standard input.")] = "-",
) -> None:
    """Begin a project on this branch from a request."""
    file = invocation.file(prompt)
    locations.require(str(invocation.within(repo).directory))
    invocation.within(repo).run(
        operations.init, _show_init, prompt=read_text(file, "prompt"), prompt_file=file
    )


def _show_init(screen: Screen, reply: operations.InitReply) -> None:
    if reply.created:
        screen.line(("Began the project ", "good"), f"{reply.project_id} on {reply.branch}.")
    else:
        screen.line(
            f"The project {reply.project_id} is already under way on {reply.branch} ({reply.status}); nothing changed."
        )
    if reply.starter_plan:
        screen.line(
            "\nA plan to start from. Split the work into small phases, each with a check that fails until it is done:\n"
        )
        screen.line(_compact_json(reply.starter_plan), "\n")


def _compact_json(value: object, indent: str = "") -> str:
    """Format JSON with indentation, but keep each list of strings on one line."""
    inner = indent + "  "
    if isinstance(value, dict):
        members = (f'{inner}"{key}": {_compact_json(item, inner)}' for key, item in value.items())
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[" + ", ".join(_compact_json(item, indent) for item in value) + "]"
    return json.dumps(value, ensure_ascii=False)


@operation_command(commands, "complete", operations.complete, example="complete", panel="Work")
def _show_completion(screen: Screen, reply: operations.CompleteReply) -> None:
    show_gates(screen, reply.gates)
    if reply.commit:
        screen.line(("Completed. ", "good"), f"The final evidence is commit {reply.commit[:7]}.")
    else:
        screen.line(("Not complete. ", "bad"), "Nothing was committed.")


@operation_command(
    commands, "follow", operations.follow, example="follow", panel="Work", project_id=argument("[PROJECT]")
)
def _show_followed(screen: Screen, reply: operations.ProjectReply) -> None:
    screen.line(f"The project {reply.project_id} is now on {reply.branch}.")
