"""May the agent write this file now?"""

import os

from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.domain.text import one_line
from keepcoding.hooks.events import nameable
from keepcoding.hooks.projects import Project, Projects

_GRAPH = (".keep-coding/graph/", ".keep-coding/evidence/")
_DRAFT = (
    r"(?i)(?:[\w.-]+[._-])?(?:plan|amend(?:ment)?)(?:[._-]?\d+|[._-][\w.-]+)?\.(?:jsonc?|toml|ya?ml|md)\Z"
)


def real_paths(directory: str, path: str, *, follow_link: bool = True) -> list[str]:
    """Where a write may land. Some hosts fold `link/..` away as text, and others leave it to the system."""
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path.removeprefix("file://"))
    joined = os.path.join(nameable(directory), os.path.expanduser(nameable(path)))
    found = []
    for spelling in dict.fromkeys((joined, os.path.normpath(joined))):
        folder, name = (spelling, "") if follow_link else os.path.split(spelling)
        found.append(os.path.normpath(os.path.join(os.path.realpath(folder), name)))
    return list(dict.fromkeys(found))


def protection(path: str, project: Project) -> str | None:
    """Why a real path is never the agent's to change, in any phase; None for an ordinary one."""
    location = project.location
    inner = _inside(path, location.root)
    folded = "" if inner is None else inner.lower()  # for file systems that ignore case
    policy = os.environ.get("KEEP_CODING_EXECUTION_POLICY_PATH")
    if policy and path == os.path.realpath(policy):
        return "is the execution policy"
    state_dir = os.path.realpath(location.state_dir)
    is_phase_worktree = inner is not None and _inside(location.root, state_dir) is not None
    if _inside(path, state_dir) is not None and not is_phase_worktree:
        return "is Keep Coding's state"
    if (folded + "/").startswith(".keep-coding/") and not (folded + "/").startswith(_GRAPH):
        return "is Keep Coding's record"
    if folded in HOOK_SETTINGS or _is_hook_setting(path, location.root):
        return "holds the settings of Keep Coding's hooks"
    return None


def _is_hook_setting(path: str, root: str) -> bool:
    """Also in the home, and wherever a link leads."""
    settings = [
        os.path.join(folder, name) for folder in (root, os.path.expanduser("~")) for name in HOOK_SETTINGS
    ]
    name = os.path.basename(path)
    return any(
        os.path.realpath(each) == path for each in settings if each.endswith(name) or os.path.islink(each)
    )


def protected_refusal(path: str, project: Project, reason: str) -> str:
    shown = one_line(_inside(path, project.location.root) or path)
    return (
        f"Keep Coding: `{shown}` {reason}, which an agent does not edit. Use the `keep-coding` commands or "
        'MCP tools; if it must change, ask the operator with `keep-coding request --question "…"`.'
    )


def judge(path: str, projects: Projects, here: Project | None) -> tuple[str | None, Project | None]:
    """For a real path: the refusal, or else the project within one of whose phases the edit falls."""
    project = projects.active(os.path.dirname(path))
    guardian = project or here
    if guardian and (reason := protection(path, guardian)):
        return protected_refusal(path, guardian, reason), None
    inner = project and _inside(path, project.location.root)
    if not project or not inner:
        return None, None

    import re

    standing = project.standing
    if ".git" in inner.lower().split("/"):
        return protected_refusal(path, project, "is Git's own"), None
    if re.match(standing.pattern, inner):
        return None, project if standing.phase_id else None
    if inner.startswith(_GRAPH[1]) and not os.path.lexists(path):
        return None, None  # new evidence for a claim; the checkpoint validates the graph
    is_named_as_a_draft = _may_be_a_draft(inner, project) and re.match(_DRAFT, os.path.basename(inner))
    if is_named_as_a_draft and _untracked(inner, project):
        return None, None
    return f"Keep Coding: `{one_line(inner)}` may not be edited now. {standing.refusal}", None


def _may_be_a_draft(inner: str, project: Project) -> bool:
    """A cheap test, which spares most refusals the pattern. During a phase, drafts are kept at the root."""
    name = os.path.basename(inner).lower()
    return ("plan" in name or "amend" in name) and not (project.standing.phase_id and "/" in inner)


def _untracked(inner: str, project: Project) -> bool:
    if not os.path.lexists(os.path.join(project.location.root, inner)):
        return True
    from keepcoding.git.repository import Repository

    return not Repository(project.location).run("ls-files", "-z", "--", inner)


def _inside(path: str, folder: str) -> str | None:
    """The path from a folder, with `/`; empty for the folder itself, and None outside it."""
    prefix = os.path.join(folder, "")
    if os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(prefix)):
        return path[len(prefix) :].replace(os.sep, "/")
    return None
