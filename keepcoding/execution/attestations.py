"""Keep the append-only log of runs and denials, and hash the programs that it names."""

import contextlib
import hashlib
import json
import os
from collections import deque
from pathlib import Path

from keepcoding.domain.attestation import Attestation
from keepcoding.git.repository import Repository
from keepcoding.system.files import make_private_folder, write_atomically

_MIN_BYTES_TO_CACHE = 256 * 1024


def log_path(repo: Repository) -> Path:
    return repo.state_dir / "attestations.jsonl"


def record(repo: Repository, attestation: Attestation) -> None:
    """Append the line in one write, so that parallel runs never interleave."""
    line = json.dumps(attestation.model_dump(mode="json", exclude_none=True)).encode() + b"\n"
    make_private_folder(repo.state_dir)
    with log_path(repo).open("a+b", buffering=0) as log:
        if log.seek(0, os.SEEK_END) and log.seek(-1, os.SEEK_END) and log.read(1) != b"\n":
            line = b"\n" + line  # a crash cut the last line short
        while line:  # a full disk takes part of a write, and refuses only the next
            line = line[log.write(line) :]
        os.fsync(log.fileno())


def latest(repo: Repository, limit: int) -> list[Attestation]:
    """Return the latest attestations, oldest first. A line that a crash cut short is skipped."""
    if not log_path(repo).exists():
        return []
    with log_path(repo).open("rb") as log:
        lines = deque(log, maxlen=limit)
    found = []
    for line in lines:
        with contextlib.suppress(ValueError):
            found.append(Attestation.model_validate_json(line))
    return found


def hash_of_program(path: Path, cache: Path) -> str | None:
    """Return the program's SHA-256, or None if it can be run but not read."""
    try:
        status = path.stat()
        identity = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        cached = cache / "-".join(map(str, identity))
        if cached.is_file():
            return cached.read_text()
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if status.st_size > _MIN_BYTES_TO_CACHE:
            write_atomically(cached, digest.encode())
        return digest
    except OSError:
        return None
