"""Limit which repositories a server may work in, and which commands it may run."""

import os
from dataclasses import dataclass
from pathlib import Path

from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.text import one_line
from keepcoding.system import locations


@dataclass(frozen=True)
class AccessLimits:
    """None means no limit. Over standard streams the caller is the user's own program, so only the policy applies."""

    working_directory: Path | None = None
    allowed_roots: tuple[Path, ...] | None = None  # with links resolved
    allowed_commands: tuple[str, ...] | None = None

    def commands(self, directory: Path) -> tuple[str, ...] | None:
        """Return the commands that may run there. Over HTTP with no list, they are those of the approved plans."""
        if self.allowed_roots is None or self.allowed_commands is not None:
            return self.allowed_commands
        from keepcoding.workflow.plans.approved_commands import approved_commands

        return approved_commands(directory)

    def directory(self, project_root: object) -> Path:
        if project_root in (None, "") and self.working_directory:
            return self.working_directory
        if not isinstance(project_root, str) or "\0" in project_root:
            raise _needs_a_path()
        if self.allowed_roots is None:
            return Path(self.working_directory or "", os.path.expanduser(project_root))
        if not os.path.isabs(project_root):
            raise _needs_a_path()

        directory = Path(os.path.realpath(project_root))
        # An allowed folder inside a larger repository must not open up the rest of it.
        if not self._allows(directory) or (
            (found := locations.find(str(directory))) and not self._allows(Path(found.root))
        ):
            raise RefusedError(
                "root-not-allowed",
                f"{one_line(project_root)} is not in a repository under this server's allowed roots.",
                "Name one that is. The operator sets them with KEEP_CODING_ALLOWED_ROOTS.",
            )
        return directory

    def _allows(self, directory: Path) -> bool:
        return any(directory.is_relative_to(root) for root in self.allowed_roots or ())


def _needs_a_path() -> UsageError:
    message = "`project_root` must be the absolute path of the repository."
    return UsageError("invalid-project-root", message, "Give it, and call again.")
