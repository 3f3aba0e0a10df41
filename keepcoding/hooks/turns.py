"""Record the time between the agent's turns. What changes then is the user's edit, and not the phase's.

A stop opens an interval, the next prompt closes it, and a tool call in between cancels it.
"""

import os

from keepcoding.hooks.projects import BoundProject
from keepcoding.system import idle_intervals


def agent_stopped(project: BoundProject) -> None:
    """List the files that are changed now, since the phase's part in one of those cannot be told apart later."""
    if not project.state.phase_id:
        return
    from keepcoding.system.quick_git import git_output

    location = project.location
    path = idle_intervals.open_path(location)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    with open(f"{path}.new", "wb") as file:
        header = f"{os.fstat(file.fileno()).st_mtime_ns} {idle_intervals.reflog_size(location)}"
        changed = git_output(location.root, "status", "--porcelain", "-z", "-uall", "--no-renames")
        file.write(os.fsencode(f"{header}\0{changed}"))
    if changed is not None:
        os.replace(f"{path}.new", path)


def user_prompted(project: BoundProject) -> None:
    path = idle_intervals.open_path(project.location)
    try:
        os.utime(path)  # the file system's clock, which also dates the user's edits
        os.replace(path, f"{path}.{os.stat(path).st_mtime_ns}.{idle_intervals.reflog_size(project.location)}")
    except FileNotFoundError:
        pass


def agent_acted(project: BoundProject) -> None:
    try:
        os.unlink(idle_intervals.open_path(project.location))
    except FileNotFoundError:
        pass
