"""Run a read-only Git command on the fast path, where `subprocess` is slower to import than Git is to run."""

import os

# When a Git hook calls us, these variables would point our commands at another repository or index.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIFF_OPTS",
        "GIT_DIR",
        "GIT_GLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
    }
)


def inherited_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}


def git_output(directory: str, *arguments: str) -> str | None:
    """Return what the command printed, or None if it failed or Git is missing."""
    argv = ["git", "--no-optional-locks", "-c", "core.quotePath=false", "-C", directory, *arguments]
    environment = {**inherited_variables(), "LC_ALL": "C"}
    try:
        if not hasattr(os, "posix_spawnp"):  # Windows
            import subprocess

            finished = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
            return None if finished.returncode else os.fsdecode(finished.stdout)
        reading, writing = os.pipe()
        with open(reading, "rb") as pipe:
            with open(writing, "wb"):
                streams = [
                    (os.POSIX_SPAWN_DUP2, writing, 1),
                    (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                ]
                git = os.posix_spawnp("git", argv, environment, file_actions=streams)
            output = pipe.read()
        return None if os.waitpid(git, 0)[1] else os.fsdecode(output)
    except OSError:
        return None
