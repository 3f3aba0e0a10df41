"""What memory reads: times, questions, facts and exports."""

import json
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError
from keepcoding.memory import query_hints, times
from keepcoding.memory.documents import passages
from keepcoding.memory.exporting import json_lines
from keepcoding.memory.importing import import_export
from keepcoding.memory.inputs import NewEpisode
from keepcoding.memory.sqlite_backend import SqliteBackend
from keepcoding.memory.terms import index_terms, query_terms
from scripts.fuzzing.target import released, target

_FACT = {
    "subject": {"type": "Person", "name": "Zoë"},
    "predicate": "worksAt",
    "object": {"type": "Company", "name": "Acme  Ltd"},
    "validTo": "2026-03-01",
}


@target(
    "2026-03-01t09:30:00.5 02:00",
    "Zoë: what did PriceList.py in shop/cart do on the 3rd of April, 2024, or in mid-Sept? C++ isn't 計画 ✓",
    "2024年3月5日 during 2023, Aug. 4th",
)
def memory_questions(data: bytes) -> None:
    """A text is found by its own words, cutting it loses none, and a time survives being stored."""
    text = data.decode(errors="replace")
    assert set(query_terms(text)) <= set(index_terms(text))
    assert "".join("".join(passages(text, 40)).split()) == "".join(text.split())
    assert all(period.start < period.end for period in query_hints.periods_in(text, range(2024, 2026)))
    query_hints.is_about(text, query_hints.named_speakers([text], ["zoe"]))
    with suppress(ValueError):
        moment = times.parse_time(text)
        assert times.parse_time(times.to_instant(times.to_micros(moment)).isoformat()) == moment


@target(json.dumps({"content": "Zoë left", "sourceType": "tool-output", "thread": "a", "facts": [_FACT]}))
def memory_episodes(data: bytes) -> None:
    """An episode that is accepted is accepted again as it is stored, which an import relies on."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return
    episode = NewEpisode.parse(document, "episode")
    assert NewEpisode.model_validate_json(episode.model_dump_json()) == episode


@target(*released("*/memory.jsonl").values())
def memory_exports(data: bytes) -> None:
    """What was imported can be exported, and importing that again adds nothing."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(SqliteBackend(Path(folder, "memory.db"))) as backend,
    ):
        import_export(backend, data.decode(errors="replace").split("\n"))
        with backend.reading() as db:
            exported = list(json_lines(db))
        try:
            assert import_export(backend, exported).episodes == 0
        except KeepCodingError as error:
            raise AssertionError(error.message) from error
