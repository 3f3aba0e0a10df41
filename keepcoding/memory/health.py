"""The checks that `doctor` runs on memory. They load no model and change nothing."""

from collections.abc import Iterator
from importlib.util import find_spec

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.domain.text import counted
from keepcoding.git.repository import Repository
from keepcoding.memory.backend import MemoryTransaction
from keepcoding.memory.episodes import PENDING
from keepcoding.memory.rows import EpisodeRow, FactRow
from keepcoding.memory.settings import MemorySettings
from keepcoding.memory.sqlite_backend import SqliteBackend
from keepcoding.memory.store import MemoryStore
from keepcoding.memory.times import FOREVER
from keepcoding.memory.vector_index import indexed_with, missing_embedder, unembedded_count
from keepcoding.system.installation import missing_extra
from keepcoding.system.telemetry import requested_signals

_RETRY = "Run `keep-coding memory retry`."


def checks(repo: Repository) -> list[Check]:
    try:
        settings = MemorySettings.from_environment()
        with MemoryStore(repo.state_dir, settings, read_only=True) as memory, memory.backend.reading() as db:
            if isinstance(memory.backend, SqliteBackend):
                memory.backend.check_integrity()
            return [_summary(db, settings), *_missing_extras(settings), *_unfinished_work(db, settings)]
    except KeepCodingError as error:
        return [Check.problem("memory", error.message, error.hint)]


def _summary(db: MemoryTransaction, settings: MemorySettings) -> Check:
    episodes, facts = db.count(EpisodeRow), db.count(FactRow, known_to=FOREVER)
    search = (
        "by keyword" if settings.chosen_embedder == "none" else f"by keyword and {settings.embedder_name}"
    )
    message = f"{counted(episodes, 'episode')} and {counted(facts, 'fact')}; search is {search}."
    return Check.ok("memory", message)


def _missing_extras(settings: MemorySettings) -> list[Check]:
    errors = []
    if settings.model and not find_spec("instructor"):
        errors.append(missing_extra("memory", "Extraction by a model"))
    library = {"local": "onnxruntime", "openai": "openai"}.get(settings.chosen_embedder)
    if library and not find_spec(library):
        errors.append(missing_embedder(settings))
    if requested_signals() and not (find_spec("opentelemetry") and find_spec("opentelemetry.sdk")):
        errors.append(missing_extra("telemetry", "Exporting to OpenTelemetry"))
    return [Check.warning("memory", error.message, error.hint) for error in errors]


def _unfinished_work(db: MemoryTransaction, settings: MemorySettings) -> Iterator[Check]:
    pending = db.count(EpisodeRow, pending=PENDING)
    if settings.model and pending:
        yield Check.warning("memory", f"The model has yet to finish {counted(pending, 'episode')}.", _RETRY)
    if settings.chosen_embedder == "none":
        return
    if (indexed := indexed_with(db)) not in (None, settings.embedder_name):
        message = f"The vectors are from {indexed}, but the embedder is now {settings.embedder_name}."
        yield Check.warning("memory", message, "Run `keep-coding memory reindex`.")
    elif left := unembedded_count(db):
        yield Check.warning("memory", f"{counted(left, 'text')} can be found by keyword only.", _RETRY)
