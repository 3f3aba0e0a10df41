"""Answer the simple forms of `status`, `context` and `poll`. Anything else, including errors, falls back to the CLI."""

import _sqlite3 as sqlite3
import os

from keepcoding.briefing import reader
from keepcoding.briefing.json_text import dumps
from keepcoding.briefing.status import may_be_out_of_date, status, status_line
from keepcoding.system import locations


def answer(argv: list[str]) -> int | None:
    command, *arguments = [word for word in argv if word not in ("--json", "--yes")]
    if wants_line := command == "status" and "--line" in arguments and "--json" not in argv:
        arguments.remove("--line")
    since = None
    if command == "poll":
        sequence = arguments.pop() if arguments else ""
        if not (sequence.isascii() and sequence.isdigit() and len(sequence) < 19):
            return None
        since = int(sequence)
    directory = "."
    if len(arguments) > 1 and arguments[0] == "-C":
        directory, arguments = arguments[1], arguments[2:]
    if len(arguments) > 1 or any(word.startswith("-") for word in arguments):
        return None
    try:
        location = locations.find(os.path.join(directory, *arguments))
        output = _read(location, command, since, "--json" in argv) if location and not wants_line else None
        output = status_line(location) if wants_line else output
    except (sqlite3.Error, OSError):
        return None
    if output is None:
        return None
    print(output)
    return 0


def _read(location: locations.Location, command: str, since: int | None, as_json: bool) -> str | None:
    connection = reader.connect(location)
    if connection is None:
        return None
    try:
        connection.execute("BEGIN")  # one view for all the queries
        if reader.revision(connection) != reader.SCHEMA_REVISION:
            return None
        project = reader.current_project(connection, location)
        if project is None or (project.checkpointing and not reader.checkpoint_is_live(location, project)):
            return None
        if command == "status":
            document, text = status(connection, location, project)
            if may_be_out_of_date(location, project.project_id, document):
                return None
            return document if as_json else f"{text}\n\nNext: {project.next_step}"
        reply = reader.brief(connection, project, since)
        return dumps(reply) if as_json else brief_text(reply)
    finally:
        connection.close()


def brief_text(reply: dict[str, object]) -> str:
    if reply["unchanged"]:
        return f"Unchanged at sequence {reply['sequence']}.\nNext: carry on."
    sequence = reply["sequence"]
    return f"(sequence {sequence}; `keep-coding poll {sequence}` sends what changes)\n{reply['context']}"
