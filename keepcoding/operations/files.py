"""File tools, confined to the work tree, for an agent that reaches the repository only through MCP."""

from itertools import islice

from pydantic import Field

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Reply, operation

_MAX_CHARACTERS_READ = 40_000


class ListInput(Model):
    max_files: int = Field(500, ge=1, le=2000)


class ListReply(Reply):
    files: list[str]
    total: int
    truncated: bool


class ReadInput(Model):
    file_path: str = Field(min_length=1, max_length=4096, description="From the root of the repository.")
    start_line: int = Field(1, ge=1)
    end_line: int | None = Field(None, ge=1, description="By default, 400 lines are read.")


class ReadReply(Reply):
    path: str
    start_line: int
    end_line: int
    total_lines: int
    content: str = Field(description="Each line after its number.")


class CodeSearchInput(Model):
    query: str = Field(min_length=2, max_length=500, description="Plain text, in any letter case.")
    max_results: int = Field(100, ge=1, le=500)


class Match(Model):
    path: str
    line: int
    text: str


class CodeSearchReply(Reply):
    matches: list[Match]
    truncated: bool


class DiffInput(Model):
    max_chars: int = Field(30_000, ge=1000, le=100_000)


class DiffReply(Reply):
    diff: str
    untracked: list[str]
    truncated: bool


class PatchInput(Model):
    phase_id: str = Field(description="The running phase.")
    patch: str = Field(min_length=1, description="A unified diff, as `git diff` writes it; up to 256 KiB.")


class PatchReply(Reply):
    files: list[str]


@operation(read_only=True)
def list_files(call: Call, request: ListInput) -> ListReply:
    """List the files that Git does not ignore."""
    from keepcoding.workflow.phases.file_tools import list_paths

    paths = list_paths(Repository.at(call.directory))
    return ListReply(
        files=paths[: request.max_files], total=len(paths), truncated=len(paths) > request.max_files
    )


@operation(read_only=True)
def read_file(call: Call, request: ReadInput) -> ReadReply:
    """Read numbered lines of a text file of up to 1 MiB."""
    from keepcoding.workflow.phases.file_tools import read_lines

    start, end = request.start_line, request.end_line or request.start_line + 399
    if end < start:
        raise RefusedError("invalid-range", f"Line {end} comes before line {start}.", "Raise `end_line`.")
    path, lines = read_lines(Repository.at(call.directory), request.file_path)
    shown: list[str] = []
    characters_left = _MAX_CHARACTERS_READ
    for number, line in enumerate(lines[start - 1 : end], start):
        numbered = f"{number}: {line}"
        if shown and len(numbered) > characters_left:
            break
        shown.append(numbered if len(numbered) <= characters_left else numbered[:characters_left] + "…")
        characters_left -= len(numbered) + 1
    last = min(start + len(shown) - 1, len(lines))
    return ReadReply(
        path=path,
        start_line=start,
        end_line=last,
        total_lines=len(lines),
        content="\n".join(shown),
        next_step=f"Read on from line {last + 1}." if last < len(lines) else "",
    )


@operation(read_only=True)
def search_code(call: Call, request: CodeSearchInput) -> CodeSearchReply:
    """Find the lines that contain a text, in the files that Git does not ignore."""
    from keepcoding.workflow.phases.file_tools import search

    hits = search(Repository.at(call.directory), request.query, call.report)
    matches = [
        Match(path=path, line=number, text=one_line(text, 300))
        for path, number, text in islice(hits, request.max_results + 1)
    ]
    return CodeSearchReply(
        matches=matches[: request.max_results], truncated=len(matches) > request.max_results
    )


@operation(read_only=True)
def get_diff(call: Call, request: DiffInput) -> DiffReply:
    """Show what has changed since the last commit, new files included."""
    from keepcoding.workflow.phases.file_tools import uncommitted

    diff, untracked = uncommitted(Repository.at(call.directory))
    truncated = len(diff) > request.max_chars or len(untracked) > 500
    return DiffReply(diff=diff[: request.max_chars], untracked=untracked[:500], truncated=truncated)


@operation()
def apply_patch(call: Call, request: PatchInput) -> PatchReply:
    """Apply a unified diff inside the running phase's scope: all of it, or none."""
    from keepcoding.workflow.phases.patches import apply_in_phase

    files = apply_in_phase(Repository.at(call.directory), request.phase_id, request.patch)
    return PatchReply(files=files, next_step="Go on with the phase, and checkpoint it when it is done.")
