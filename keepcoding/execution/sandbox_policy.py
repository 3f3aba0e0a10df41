"""Enforce the policy's write and network rules, with the sandbox if there is one, and by auditing writes."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.policy import Backend, Capability, Policy
from keepcoding.execution.sandbox import Bubblewrap, find_bubblewrap, sandbox_prefix
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths

_ALWAYS: tuple[Capability, ...] = (
    "shell-free",
    "environment-sanitized",
    "timeout-enforced",
    "output-bounded",
)


class ForbiddenWriteError(RefusedError):
    """The only denial that is raised after the command has run."""


class SandboxPolicy:
    """What this machine can enforce of one policy."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        unused = Bubblewrap(None, "the policy's `sandbox` is `process`")
        self._bubblewrap = find_bubblewrap() if policy.prefers_sandbox else unused
        self.backend: Backend = "bubblewrap" if self._bubblewrap.path else "process"
        self.audits_writes = policy.limits_writes or "write-audited" in policy.required_capabilities

    @property
    def capabilities(self) -> list[Capability]:
        capabilities = list(_ALWAYS)
        if self.audits_writes:
            capabilities.append("write-audited")
        if self.backend == "bubblewrap":
            capabilities += ["filesystem-confined", "process-isolated"]
            if self._policy.network_rule == "deny":
                capabilities.append("network-denied")
        return capabilities

    @property
    def unmet_requirement(self) -> str | None:
        """Return why nothing may run, if the policy needs a capability that this machine lacks."""
        missing = [needed for needed in self._policy.needed_capabilities if needed not in self.capabilities]
        if not missing:
            return None
        cause = self._bubblewrap.problem or "the policy allows the network"
        return f"it requires {' and '.join(missing)}, but {cause}"

    def forbidden_among(self, written: Sequence[str]) -> list[str]:
        """Return the written paths that the policy forbids. The scope gate checks the phase's own scope."""
        if self._policy.project_writes == "deny":
            return list(written)
        allowed = self._policy.allowed_write_scopes
        return [path for path in written if allowed is not None and not globs.matches(path, allowed)]

    @contextlib.contextmanager
    def prefix(
        self, repo: Repository, workdir: Path, scopes: Sequence[str], scratch: Sequence[Path], cwd: Path
    ) -> Iterator[list[str]]:
        """Yield the arguments that put a command in the sandbox. There are none for the process back end."""
        if not self._bubblewrap.path:
            yield []
            return
        named = [workdir / os.path.expanduser(path) for path in self._policy.writable_paths]
        with contextlib.ExitStack() as cleanup:
            in_project = self._writable_in(workdir, scopes, cleanup)
            for folder in named:
                _create_temporarily(folder, cleanup)
            yield sandbox_prefix(
                self._bubblewrap.path,
                cwd=cwd,
                writable=[*in_project, *named, *scratch],
                read_only=[*({repo.common_dir, repo.state_dir, workdir / ".git"} - set(scratch))],
                network=self._policy.network_rule == "inherit",
            )

    def _writable_in(self, workdir: Path, scopes: Sequence[str], cleanup: contextlib.ExitStack) -> list[Path]:
        if self._policy.project_writes == "deny":
            return []
        allowed = self._policy.allowed_write_scopes
        stems = {_stem(pattern) for pattern in scopes}
        if allowed is not None:  # of two that overlap, the deeper is what both allow
            pairs = [(ours, _stem(pattern)) for ours in stems for pattern in allowed]
            stems = {max(pair, key=len) for pair in pairs if _overlap(*pair)}
        inside = [stem for stem in (*stems, *_output_folders(workdir)) if _is_inside(workdir, stem)]
        for stem in inside:
            if stem.endswith("/"):
                _create_temporarily(workdir / stem, cleanup)
        return [workdir / stem for stem in inside]


def _stem(pattern: str) -> str:
    """Return a glob's fixed part.

    A mount cannot follow a glob, so `src/**/*.py` opens `src/` and the audit checks the rest.
    """
    parts = globs.normalise(pattern).split("/")
    fixed = list(takewhile(lambda part: not globs.has_wildcard(part), parts))
    return "/".join(parts) if fixed == parts else "".join(f"{part}/" for part in fixed)


def _overlap(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)


def _output_folders(workdir: Path) -> list[str]:
    """Return the ignored folders, except those of installed dependencies."""
    folders = [
        path
        for path in ignored_paths(Repository.at(workdir))
        if path.endswith("/") and "node_modules" not in path and not (workdir / path / "pyvenv.cfg").exists()
    ]
    return [*folders, "target/"] if (workdir / "Cargo.toml").exists() else folders


def _is_inside(workdir: Path, stem: str) -> bool:
    """Return whether the path is really in the work tree, so that a link cannot make its target writable."""
    real = (workdir / stem).resolve()
    return real.is_relative_to(workdir) and not real.is_relative_to(workdir / ".git")


def _create_temporarily(folder: Path, cleanup: contextlib.ExitStack) -> None:
    """Create a folder so that it can be mounted, and remove it afterwards if it is still empty."""
    for missing in reversed(
        list(takewhile(lambda path: not os.path.lexists(path), (folder, *folder.parents)))
    ):
        missing.mkdir()
        cleanup.callback(_remove_if_empty, missing)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()
