"""Decide whether the agent may write a file now."""

import os

from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.domain.text import one_line
from keepcoding.hooks import patterns
from keepcoding.hooks.events import valid_path
from keepcoding.hooks.projects import BoundProject, ProjectFinder

_GRAPH = (".keep-coding/graph/", ".keep-coding/evidence/")
_DRAFT = (
    r"(?i)(?:[\w.-]+[._-])?(?:plan|amend(?:ment)?)(?:[._-]?\d+|[._-][\w.-]+)?\.(?:jsonc?|toml|ya?ml|md)\Z"
)


def real_paths(directory: str, path: str, *, follow_link: bool = True) -> list[str]:
    """Return the paths that a write may reach. Some hosts simplify `link/..` as text, and others follow the link."""
    if path.startswith("file://"):
        from urllib.parse import unquote

        path = unquote(path.removeprefix("file://"))
    joined = os.path.join(valid_path(directory), os.path.expanduser(valid_path(path)))
    found = []
    for spelling in dict.fromkeys((joined, os.path.normpath(joined))):
        folder, name = (spelling, "") if follow_link else os.path.split(spelling)
        found.append(os.path.normpath(os.path.join(os.path.realpath(folder), name)))
    return list(dict.fromkeys(found))


def protection_reason(path: str, project: BoundProject) -> str | None:
    """Return why the agent may never change a resolved path, or None for an ordinary path."""
    location = project.location
    inner = inside(path, project.root)
    folded = "" if inner is None else inner.lower()  # for file systems that ignore case
    policy = os.environ.get("KEEP_CODING_EXECUTION_POLICY_PATH")
    if policy and path == os.path.realpath(policy):
        return "is the execution policy"
    state_dir = os.path.realpath(location.state_dir)
    is_phase_worktree = inner is not None and inside(location.root, state_dir) is not None
    if inside(path, state_dir) is not None and not is_phase_worktree:
        return "is Keep Coding's state"
    if (folded + "/").startswith(".keep-coding/") and not (folded + "/").startswith(_GRAPH):
        return "is Keep Coding's record"
    if folded in HOOK_SETTINGS or _is_hook_setting(path, location.root):
        return "holds the settings of Keep Coding's hooks"
    return None


def _is_hook_setting(path: str, root: str) -> bool:
    """Check the repository and the home folder, and follow links."""
    settings = [
        os.path.join(folder, name) for folder in (root, os.path.expanduser("~")) for name in HOOK_SETTINGS
    ]
    name = os.path.basename(path)
    return any(
        os.path.realpath(each) == path for each in settings if each.endswith(name) or os.path.islink(each)
    )


def protected_refusal(path: str, project: BoundProject, reason: str) -> str:
    shown = one_line(inside(path, project.root) or path)
    return (
        f"Keep Coding: `{shown}` {reason}, which an agent does not edit. Use the `keep-coding` commands or "
        'MCP tools; if it must change, ask the operator with `keep-coding request --question "…"`.'
    )


def judge(
    path: str, projects: ProjectFinder, here: BoundProject | None
) -> tuple[str | None, BoundProject | None]:
    """Return the refusal for a resolved path, or else the project if the edit belongs to its running phase."""
    project = projects.active(os.path.dirname(path))
    protector = project or here
    if protector and (reason := protection_reason(path, protector)):
        return protected_refusal(path, protector, reason), None
    inner = project and inside(path, project.root)
    if not project or not inner:
        return None, None

    state, state_dir = project.state, project.location.state_dir
    if ".git" in inner.lower().split("/"):
        return protected_refusal(path, project, "is Git's own"), None
    if patterns.matches(state.pattern, inner, state_dir):
        return None, project if state.phase_id else None
    if inner.startswith(_GRAPH[1]) and not os.path.lexists(path):
        return None, None  # new evidence for a claim; the checkpoint validates the graph
    is_named_as_a_draft = _may_be_a_draft(inner, project) and patterns.matches(
        _DRAFT, os.path.basename(inner), state_dir
    )
    if is_named_as_a_draft and _untracked(inner, project):
        return None, None
    return f"Keep Coding: `{one_line(inner)}` may not be edited now. {state.refusal}", None


def _may_be_a_draft(inner: str, project: BoundProject) -> bool:
    """Rule out most paths without a regular expression. During a phase, drafts must be at the root."""
    name = os.path.basename(inner).lower()
    return ("plan" in name or "amend" in name) and not (project.state.phase_id and "/" in inner)


def _untracked(inner: str, project: BoundProject) -> bool:
    if not os.path.lexists(os.path.join(project.root, inner)):
        return True
    from keepcoding.system.quick_git import git_output

    return git_output(project.root, "--literal-pathspecs", "ls-files", "-z", "--", inner) == ""


def inside(path: str, folder: str) -> str | None:
    """Return the path relative to a folder, with `/` separators, or None if it is outside the folder."""
    prefix = os.path.join(folder, "")
    if os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(prefix)):
        return path[len(prefix) :].replace(os.sep, "/")
    return None
