"""The `memory export` and `memory import` commands. They can reach any file, so MCP does not offer them."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command
from keepcoding.cli.screen import Screen
from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.text import counted
from keepcoding.git.known_secrets import secrets_of
from keepcoding.operations.catalogue import Call, Reply
from keepcoding.operations.memory import open_knowledge
from keepcoding.system.documents.bounded_input import read_lines
from keepcoding.system.files import write_atomically

commands = typer.Typer()


class Format(StrEnum):
    JSONL = "jsonl"
    NEO4J = "neo4j"


class ExportReply(Reply):
    files: list[str]


class ImportReply(Reply):
    episodes: int
    already_there: int
    kept_transaction_times: bool


@command(commands, "export", example="memory export memory.jsonl")
def export(
    invocation: Invocation,
    target: Annotated[
        str, typer.Argument(help="A file, or `-` for standard output. For neo4j, a folder.")
    ] = "-",
    format_: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="jsonl can be imported again; neo4j is CSV."),
    ] = Format.JSONL,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write all of memory as JSON Lines, or as CSV for Neo4j's importer."""
    from keepcoding.memory import exporting

    path = invocation.file(target)
    if path is None and (format_ is Format.NEO4J or invocation.as_json):
        raise UsageError("usage", "This export cannot go to standard output.", "Name where to write it.")
    with open_knowledge(Call(invocation.directory)) as knowledge, knowledge.memory.backend.reading() as db:
        if path is None:
            sys.stdout.writelines(f"{line}\n" for line in exporting.json_lines(db))
            return
        if format_ is Format.NEO4J:
            files = {path / name: text for name, text in exporting.neo4j_files(db).items()}
        else:
            files = {path: "".join(f"{line}\n" for line in exporting.json_lines(db))}
    _write(files, force)
    next_step = f"In that folder, run: {exporting.NEO4J_IMPORT}" if format_ is Format.NEO4J else ""
    reply = ExportReply(files=list(map(str, files)), next_step=next_step)
    invocation.show(reply, lambda screen, reply: screen.line("Wrote ", ", ".join(reply.files), "."))


def _write(files: dict[Path, str], force: bool) -> None:
    for path in files:
        if path.exists() and not (force and path.is_file()):
            raise RefusedError(
                "file-exists", f"{path} exists.", "Name a new file, or replace one with --force."
            )
    for path, text in files.items():
        write_atomically(path, text.encode())


@command(commands, "import", example="memory import memory.jsonl")
def import_(
    invocation: Invocation, source: Annotated[str, typer.Argument(help="A file, or `-` for standard input.")]
) -> None:
    """Add an export to memory, keeping what is already there."""
    from keepcoding.memory import importing

    with open_knowledge(Call(invocation.directory)) as knowledge, secrets_of(invocation.directory):
        lines = read_lines(invocation.file(source), "export", importing.MAX_BYTES, importing.MAX_LINE_BYTES)
        done = importing.import_export(knowledge.memory.backend, lines)
        embeds = done.episodes and knowledge.memory.settings.chosen_embedder != "none"
    next_step = "`keep-coding memory retry` gives the new texts their vectors." if embeds else ""
    invocation.show(ImportReply(**dict(done), next_step=next_step), _show_imported)


def _show_imported(screen: Screen, reply: ImportReply) -> None:
    already = f" ({reply.already_there:,} more were there already)" if reply.already_there else ""
    screen.line(("Imported", "good"), f" {counted(reply.episodes, 'episode')}{already}.")
