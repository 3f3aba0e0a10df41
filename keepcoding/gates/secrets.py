"""Refuse a change that adds a secret."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.credentials import is_env_file
from keepcoding.domain.paths import is_in_test_folder, is_lock_file
from keepcoding.domain.text import decode
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_test_file
from keepcoding.gates.context import GateContext, Verdict, fingerprint, judge
from keepcoding.git.known_secrets import secrets_of
from keepcoding.git.repository import SUBMODULE_MODE, Change, Entry, Repository
from keepcoding.system.secrets.scanner import Secret, find_secrets

MAX_FILE_BYTES = 50 * 1024 * 1024
_MAX_POINTER_BYTES = 1024
_ENCRYPTING_FILTER = re.compile(r"crypt|sops|(^|[-_])age(nix)?$")


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    found = list(_search(context, [*candidate.changes, *candidate.own_changes]))
    still_there = {finding.fingerprint for finding, _ in found}
    found += [each for each in _left_in_history(context) if each[0].fingerprint not in still_there]
    return judge([finding for finding, _ in found], costs_attempt=any(costs for _, costs in found))


def added_secrets(context: GateContext, changes: Sequence[Change]) -> list[Finding]:
    return [finding for finding, _ in _search(context, changes)]


def _left_in_history(context: GateContext) -> Iterator[tuple[Finding, bool]]:
    candidate = context.candidate
    if not candidate.overwritten:
        return
    paths = {change.path for change in (*candidate.overwritten, *candidate.changes)}
    at_start = {
        path: entry for path, entry in context.repo.entries(candidate.base_tree).items() if path in paths
    }
    for finding, costs_attempt in _search(context, candidate.overwritten, at_start):
        if finding.code == FindingCode.SECRET:
            message = (
                f"A commit made during this phase added a secret to {finding.path}, and history keeps it. "
                "Undo that commit with `git reset --soft`, which keeps the files as they are."
            )
            update = {"code": FindingCode.SECRET_IN_HISTORY, "message": message}
            yield finding.model_copy(update=update), costs_attempt


def _search(
    context: GateContext, changes: Sequence[Change], before: Mapping[str, Entry] | None = None
) -> Iterator[tuple[Finding, bool]]:
    """Yield each finding, and whether it costs an attempt. A secret that `before` holds has only moved."""
    repo, baseline = context.repo, context.candidate.baseline
    allowed = context.executor.policy.allowed_secrets
    before = {change.path: change.old for change in changes if change.old} if before is None else before
    moved = {entry.oid for entry in before.values()}
    added = [
        (change.path, change.new)
        for change in changes
        if change.new and change.new.oid not in moved and not globs.matches(change.path, allowed)
    ]
    found: list[tuple[str, Secret]] = []
    # The phase may have dropped the rule that ignored one of these files.
    env_files = list(filter(is_env_file, baseline.ignored))
    with secrets_of(repo.root, public_tree=context.candidate.base_tree, more_files=env_files):
        for path, oid, text in _texts(repo, added):
            if text is None:
                message = f"{path} is over {MAX_FILE_BYTES >> 20} MiB, too large to search for secrets."
                code, mark = FindingCode.TOO_LARGE_TO_SCAN, fingerprint("large", oid)
                yield Finding(code=code, path=path, message=message, fingerprint=mark), False
            else:
                found += [(path, each) for each in _secrets_in(path, text) if each.fingerprint not in allowed]
    old_text = "\n".join(text or "" for *_, text in _texts(repo, list(before.items()))) if found else ""
    for path, secret in found:
        if secret.value not in old_text:
            yield _finding(path, secret, context)


def _finding(path: str, secret: Secret, context: GateContext) -> tuple[Finding, bool]:
    if known := secret.known:
        what = f"the value of {known.name} from {known.source}"
        advice = "Read it from the environment, or write a placeholder such as `change-me` in its place."
        costs_attempt = known.source not in context.candidate.new_ignored  # else the phase made it up
    elif secret.could_be_made_up and (is_test_file(path) or is_in_test_folder(path)):
        what = "what looks like a secret"
        advice = (
            'If it is made up, make it plainly fake by putting `fake` or `test` in it, as in "fake-Passw0rd-1". '
            "Have the test generate any token, key or base64 text. This costs no attempt."
        )
        costs_attempt = False
    else:
        what = "a secret"
        advice = "Remove it, and read the value from the environment. If it is no secret, ask the operator."
        costs_attempt = True
    message = f"{path}:{secret.line} adds {what} ({secret.rule}, fingerprint {secret.fingerprint}). {advice}"
    mark = fingerprint("secret", path, secret.fingerprint)
    return Finding(code=FindingCode.SECRET, path=path, message=message, fingerprint=mark), costs_attempt


def _secrets_in(path: str, text: str) -> list[Secret]:
    unreliable: tuple[str, ...] = ()
    if "\0" in text[:8000]:  # compressed bytes can look like anything
        unreliable = ("assignment", "generic")
    elif is_lock_file(path):  # a package may be called `token`
        unreliable = ("assignment",)
    return [secret for secret in find_secrets(text) if not secret.rule.startswith(unreliable)]


def _texts(repo: Repository, files: Sequence[tuple[str, Entry]]) -> Iterator[tuple[str, str, str | None]]:
    """Yield the path, blob id and text of each file. The text is None where the file is too large."""
    paths: dict[str, list[str]] = {}
    for path, entry in files:
        if entry.mode != SUBMODULE_MODE:
            paths.setdefault(entry.oid, []).append(path)
    sizes, filtered = repo.sizes(paths), _filtered_paths(repo, [path for path, _ in files])
    for oid in (oid for oid, size in sizes.items() if size > MAX_FILE_BYTES):
        yield from ((path, oid, None) for path in paths[oid])
    for oid, blob in repo.stream_blobs({oid: size for oid, size in sizes.items() if size <= MAX_FILE_BYTES}):
        for path in paths[oid]:
            content = _before_filtering(repo, path, oid, blob) if path in filtered else blob
            yield path, oid, None if content is None else _as_text(content)


def _as_text(content: bytes) -> str:
    if b"\0" in content[:2]:  # this is read as UTF-16, but may be a binary file with ASCII strings
        return decode(content) + content.decode(errors="replace")
    return decode(content)


def _filtered_paths(repo: Repository, paths: Sequence[str]) -> set[str]:
    """Return the paths whose content a filter such as Git LFS may store, unencrypted, outside their blobs."""
    if not paths:
        return set()
    fields = repo.fields("check-attr", "-z", "--stdin", "filter", stdin=os.fsencode("\0".join(paths) + "\0"))
    return {
        path
        for path, name in zip(fields[::3], fields[2::3], strict=True)
        if name not in ("unspecified", "unset") and not _ENCRYPTING_FILTER.search(name)
    }


def _before_filtering(repo: Repository, path: str, oid: str, blob: bytes) -> bytes | None:
    """Return what a checkout of the blob would hold, or None where that is too large."""
    file = repo.root / path
    if file.is_file() and file.stat().st_size > MAX_FILE_BYTES:
        return None
    content = repo.attempt("cat-file", "--filters", f"--path={path}", oid).stdout or blob
    is_pointer = content == blob and len(blob) <= _MAX_POINTER_BYTES and re.search(rb"[0-9a-f]{32}", blob)
    # The smudge filter may be missing or switched off. The work tree then has the only copy within reach.
    return file.read_bytes() if is_pointer and file.is_file() else content
