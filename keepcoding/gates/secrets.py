"""No secret among the lines that the phase added."""

from collections.abc import Iterator, Sequence

from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import is_lock_file
from keepcoding.domain.text import decode
from keepcoding.domain.verdicts import Finding
from keepcoding.gates.context import GateContext, Verdict, fingerprint, judge
from keepcoding.git.repository import SUBMODULE_MODE, Change, Entry
from keepcoding.system.secrets.scanner import Secret, find_secrets

MAX_FILE_BYTES = 50 * 1024 * 1024


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    findings = list(added_secrets(context, [*candidate.changes, *candidate.own_changes]))
    still_there = {finding.fingerprint for finding in findings}
    findings += [finding for finding in _left_in_history(context) if finding.fingerprint not in still_there]
    return judge(
        findings,
        costs_attempt=any(
            finding.code in (FindingCode.SECRET, FindingCode.SECRET_IN_HISTORY) for finding in findings
        ),
    )


def _left_in_history(context: GateContext) -> Iterator[Finding]:
    candidate = context.candidate
    if not candidate.overwritten:
        return
    paths = {change.path for change in (*candidate.overwritten, *candidate.changes)}
    at_start = [entry for path, entry in context.repo.entries(candidate.base_tree).items() if path in paths]
    for finding in added_secrets(context, candidate.overwritten, at_start):
        if finding.code == FindingCode.SECRET:
            message = (
                f"A commit made during this phase added a secret to {finding.path}, and history keeps it. "
                "Undo that commit with `git reset --soft`, which keeps the files as they are."
            )
            yield finding.model_copy(update={"code": FindingCode.SECRET_IN_HISTORY.value, "message": message})


def added_secrets(
    context: GateContext, changes: Sequence[Change], before: list[Entry] | None = None
) -> Iterator[Finding]:
    """A line that only moved, within its file or with a rename, is not added."""
    allowed = context.executor.policy.allowed_secrets
    before = [change.old for change in changes if change.old] if before is None else before
    moved = {entry.oid for entry in before}
    fresh = [
        (change.path, change.new.oid)
        for change in changes
        if change.new and change.new.mode != SUBMODULE_MODE and change.new.oid not in moved
        if not globs.matches(change.path, allowed)
    ]
    sizes = context.repo.sizes(oid for _, oid in fresh)
    for path, oid in fresh:
        if sizes[oid] > MAX_FILE_BYTES:
            message = f"{path} is over {MAX_FILE_BYTES >> 20} MiB, too large to search for secrets."
            yield Finding(
                code=FindingCode.TOO_LARGE_TO_SCAN,
                path=path,
                message=message,
                fingerprint=fingerprint("large", oid),
            )

    paths = {oid: path for path, oid in fresh if sizes[oid] <= MAX_FILE_BYTES}
    found = [
        (path, secret)
        for oid, content in context.repo.stream_blobs({oid: sizes[oid] for oid in paths})
        for secret in _secrets_in(paths[oid], content)
        if secret.fingerprint not in allowed
        for path in (path for path, same in fresh if same == oid)
    ]
    old_text = _text_of(context, before) if found else ""
    for path, secret in found:
        if secret.value not in old_text:
            yield Finding(
                code=FindingCode.SECRET,
                path=path,
                message=f"{path}:{secret.line} adds a secret ({secret.rule}, fingerprint {secret.fingerprint}). Remove "
                "it, and read the value from the environment. If it is no secret, ask the operator.",
                fingerprint=fingerprint("secret", path, secret.fingerprint),
            )


def _secrets_in(path: str, content: bytes) -> list[Secret]:
    text = decode(content)
    if b"\0" in content[:2]:  # this is read as UTF-16, but may be a binary file with ASCII strings
        text += content.decode(errors="replace")
    unreliable: tuple[str, ...] = ()
    if "\0" in text[:8000]:  # compressed bytes look like anything
        unreliable = ("assignment", "generic")
    elif is_lock_file(path):  # a package may be called `token`
        unreliable = ("assignment",)
    return [secret for secret in find_secrets(text) if not secret.rule.startswith(unreliable)]


def _text_of(context: GateContext, entries: list[Entry]) -> str:
    sizes = context.repo.sizes(entry.oid for entry in entries if entry.mode != SUBMODULE_MODE)
    readable = {oid: size for oid, size in sizes.items() if size <= MAX_FILE_BYTES}
    return "\n".join(decode(content) for _, content in context.repo.stream_blobs(readable))
