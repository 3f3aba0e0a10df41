"""Import an export of memory in one transaction."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import Model
from keepcoding.memory import export_format as lines
from keepcoding.memory.backend import Backend
from keepcoding.memory.inputs import Entity
from keepcoding.memory.ledger import Ledger, last_stamp
from keepcoding.memory.results import Episode
from keepcoding.memory.rows import EpisodeHeader
from keepcoding.memory.timeline import Statement
from keepcoding.memory.times import FOREVER, to_micros
from keepcoding.system.secrets.scanner import mask_secrets

MAX_BYTES = 1024**3
MAX_LINES = 5_000_000
MAX_LINE_BYTES = 8 * 1024 * 1024  # the longest episode, with every character escaped, takes 6 MB

_HINT = "Give a whole file written by `keep-coding memory export`. Nothing was imported."


class Imported(Model):
    episodes: int = 0
    already_there: int = 0
    kept_transaction_times: bool


def import_export(backend: Backend, export: Iterable[str]) -> Imported:
    """Import the lines. An empty memory keeps the original transaction times; any other records them as now."""
    log = _checked(_in_order(export))
    with backend.writing() as db:
        done = Imported(kept_transaction_times=not last_stamp(db))
        for recorded_at, batch in groupby(log, lambda line: line.recorded_at):
            stamp = min(to_micros(recorded_at), db.now()) if done.kept_transaction_times else None
            _replay(Ledger(db, stamp), batch, done)
    return done


def _replay(ledger: Ledger, batch: Iterable[lines.LogLine], done: Imported) -> None:
    statements = []
    for line in batch:
        if isinstance(line, lines.RulesLine):
            if done.kept_transaction_times:  # a memory that is already in use keeps its own rules
                ledger.set_exclusive(frozenset(line.exclusive))
        elif isinstance(line, lines.EpisodeLine):
            fields = line.model_dump(by_alias=False, exclude={"kind", "fingerprint"})
            is_new = ledger.add_episode(
                Episode(**fields | {"content": mask_secrets(line.content)}), line.fingerprint
            )
            done.episodes += is_new
            done.already_there += not is_new
        elif isinstance(line, lines.AliasLine):
            ledger.add_alias(_masked(line.alias), ledger.key_of(_masked(line.node)))
        elif isinstance(line, lines.NodeLine):
            ledger.mention(_masked(line.node), to_micros(line.since))
        else:
            statements.append(_statement(ledger, line))
    ledger.add_statements(statements)


def _masked(entity: Entity) -> Entity:
    """Mask secrets in a name. An export has none, but the file may have been edited."""
    return entity.model_copy(update={"name": mask_secrets(entity.name)})


def _statement(ledger: Ledger, line: lines.StatementLine) -> Statement:
    subject, object_ = (ledger.key_of(_masked(entity)) for entity in (line.subject, line.object))
    start, end = to_micros(line.valid_from), to_micros(line.valid_to) if line.valid_to else FOREVER
    [episode] = ledger.db.find(EpisodeHeader, id=line.episode_id)
    return Statement(subject, line.predicate, object_, start, end, episode.id, episode.said_at)


def _in_order(export: Iterable[str]) -> list[str]:
    """Validate and sort the log's lines. They are kept as text, which uses far less memory."""
    numbered = _numbered(export)
    _check_header(_object(*next(numbered, (1, "{}"))))
    kinds, log = list(lines.LOG_LINES), []
    for count, (number, text) in enumerate(numbered):
        fields = _object(number, text)
        kind = str(fields.get("kind"))
        if kind in kinds:
            line = lines.LOG_LINES[kind].parse(fields, "export", f"That is on line {number:,}. {_HINT}")
            log.append((to_micros(line.recorded_at), kinds.index(kind), number, text))
        elif kind == "end":
            if fields == {"kind": "end", "lines": count} and next(numbered, None) is None:
                return [text for *_, text in sorted(log)]
            break
        elif kind != "fact":
            raise _refusal(f"Line {number:,} is of no known kind.")
    raise _refusal("The export is not whole: its last line does not count the lines before it.")


def _numbered(export: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, text in enumerate(export, 1):
        if number > MAX_LINES:
            raise _refusal(f"The export has more than the limit of {MAX_LINES:,} lines.")
        if text.strip():
            yield number, text


def _check_header(header: dict[str, Any]) -> None:
    if header.get("format") != lines.FORMAT or type(header.get("version")) is not int:
        raise _refusal("This is not an export of memory: its first line does not name the format.")
    if header["version"] > lines.VERSION:
        raise PrerequisiteError(
            "newer-export",
            f"The export has version {header['version']}, and this Keep Coding reads {lines.VERSION}.",
            "Upgrade Keep Coding. Nothing was imported.",
        )


def _object(number: int, line: str) -> dict[str, Any]:
    try:
        if isinstance(parsed := json.loads(line), dict):
            return parsed
    except (ValueError, RecursionError):
        pass
    raise _refusal(f"Line {number:,} of the export is not a JSON object.")


def _checked(log: Iterable[str]) -> Iterator[lines.LogLine]:
    """Parse the lines, checking that each refers only to things that were recorded before it."""
    episodes, nodes, rule_times = set(), set(), set()
    for fields in map(json.loads, log):
        line = lines.LOG_LINES[fields["kind"]].model_validate(fields)
        if isinstance(line, lines.EpisodeLine):
            episodes.add(line.id)
        elif isinstance(line, lines.RulesLine):
            if line.recorded_at in rule_times:
                raise _refusal("The export has two sets of rules that were recorded at the same time.")
            rule_times.add(line.recorded_at)
        elif isinstance(line, lines.NodeLine):
            nodes.add(line.node.key)
        elif isinstance(line, lines.AliasLine) and line.node.key not in nodes:
            raise _refusal("An alias in the export is of a node that the export does not have.")
        elif isinstance(line, lines.StatementLine):
            if line.episode_id not in episodes or not {line.subject.key, line.object.key} <= nodes:
                raise _refusal(f"A statement of {line.episode_id} lacks its episode or one of its nodes.")
            if line.valid_to and line.valid_to < line.valid_from:
                raise _refusal(f"A statement of {line.episode_id} ends before it starts.")
        yield line


def _refusal(message: str) -> RefusedError:
    return RefusedError("invalid-export", message, _HINT)
