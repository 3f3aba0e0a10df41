"""The output folder. Results are only ever added to it."""

import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from keepcoding.domain.errors import OperationalError, RefusedError
from keepcoding.domain.text import decode, one_line
from keepcoding.evaluation import formats
from keepcoding.evaluation.records import (
    EvaluationSession,
    EvaluationSettings,
    HarnessFailure,
    Provenance,
    Run,
    RunRecord,
)
from keepcoding.system.files import write_atomically
from keepcoding.system.locks import FileLock

PROVENANCE = "evaluation.json"
RAW = "raw.jsonl"
HARNESS_FAILURES = "harness-failures.jsonl"
LOGS = "runs"
SUMMARY_JSON = "summary.json"
SUMMARY_MARKDOWN = "summary.md"
PLOT = "summary.png"
_ELSEWHERE = "name another folder with --output or `outputDirectory`. The results there are untouched."
_MAX_DIFFERENCES_SHOWN = 10

_Record = TypeVar("_Record", bound=RunRecord)


class Results:
    def __init__(self, folder: Path, provenance: Provenance) -> None:
        self.folder = folder
        self.provenance = provenance
        self.runs = {run.key: run for run in _read_lines(folder / RAW, Run)}
        self.harness_failures = _read_lines(folder / HARNESS_FAILURES, HarnessFailure)
        self._writing = threading.Lock()

    def begin(self, session: EvaluationSession) -> None:
        self.provenance.sittings.append(session)
        self.write_json(PROVENANCE, self.provenance.as_json())
        # The sandbox can mask only what exists.
        (self.folder / LOGS).mkdir(exist_ok=True)
        (self.folder / RAW).touch()

    def add(self, run: Run, logs: Mapping[str, bytes]) -> None:
        folder = self.folder / LOGS / run.task_id / f"{run.repetition}-{run.arm}"
        folder.mkdir(parents=True, exist_ok=True)
        for name, data in logs.items():
            (folder / name).write_bytes(data)
        with self._writing:
            _append_line(self.folder / RAW, run)
            self.runs[run.key] = run

    def add_harness_failure(self, failure: HarnessFailure) -> None:
        with self._writing:
            _append_line(self.folder / HARNESS_FAILURES, failure)
            self.harness_failures.append(failure)

    def write_json(self, name: str, document: object) -> None:
        write_atomically(self.folder / name, f"{json.dumps(document, indent=2)}\n".encode())


@contextmanager
def open_results(folder: Path, settings: EvaluationSettings) -> Iterator[Results]:
    """Start in the folder or resume there, as its only writer."""
    _provenance_in(folder, settings)  # a refusal leaves not even a lock file behind
    lock = FileLock(folder / ".evaluation.lock")
    if not lock.acquire():
        raise OperationalError(
            "evaluation-running",
            f"Another evaluation is writing to {folder}.",
            f"Wait for it, or {_ELSEWHERE}",
        )
    try:
        yield Results(folder, _provenance_in(folder, settings))
    finally:
        lock.release()


def _provenance_in(folder: Path, settings: EvaluationSettings) -> Provenance:
    if folder.exists() and not folder.is_dir():
        raise RefusedError("output-in-use", f"The output folder {folder} is a file.", "Name a folder.")
    if not (folder / PROVENANCE).exists():
        names = (RAW, HARNESS_FAILURES, LOGS, SUMMARY_JSON, SUMMARY_MARKDOWN, PLOT)
        if taken := [name for name in names if os.path.lexists(folder / name)]:
            raise RefusedError(
                "output-in-use",
                f"{folder} holds {', '.join(taken)} from another evaluation, which has no {PROVENANCE}.",
                f"Move them away, or {_ELSEWHERE}",
            )
        return Provenance(settings=settings, sittings=[])
    provenance = formats.read(Provenance, folder / PROVENANCE, "evaluation record")
    if differences := _differences(provenance.settings, settings):
        heading = f"The results in {folder} were made with different settings:"
        raise RefusedError(
            "settings-changed",
            "\n  ".join([heading, *differences[:_MAX_DIFFERENCES_SHOWN]]),
            f"Restore the settings to resume, or {_ELSEWHERE}",
        )
    return provenance


def _differences(old: EvaluationSettings, new: EvaluationSettings) -> list[str]:
    before, now = (_flatten({**each.config, "isolation": each.isolation}) for each in (old, new))
    found = [
        f"{key} was {one_line(json.dumps(before.get(key)))} and is {one_line(json.dumps(now.get(key)))}"
        for key in sorted({*before, *now})
        if before.get(key) != now.get(key)
    ]
    for task in sorted({*old.tasks, *new.tasks}):
        if task not in old.tasks or task not in new.tasks:
            found.append(f"taskIds: `{task}` was {'added' if task in new.tasks else 'left out'}")
        elif old.tasks[task] != new.tasks[task]:
            found.append(f"the task `{task}` has changed in the corpus")
    return found


def _flatten(document: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in document.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _append_line(path: Path, record: RunRecord) -> None:
    with path.open("ab") as file:
        file.write(json.dumps(record.as_json()).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _read_lines(path: Path, model: type[_Record]) -> list[_Record]:
    """Read the records. A last line that a crash truncated is dropped, so that its run is repeated."""
    if not path.exists():
        return []
    data = path.read_bytes()
    lines = decode(data).split("\n")
    records, kept = [], []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            records.append(model.model_validate_json(line))
            kept.append(f"{line}\n")
        except ValidationError:
            if number < len(lines):
                raise OperationalError(
                    "damaged-results",
                    f"Line {number} of {path} is not a record of a run.",
                    "Restore that line, or delete it to have its run made again.",
                ) from None
    if (whole := "".join(kept).encode()) != data:
        write_atomically(path, whole)
    return records
