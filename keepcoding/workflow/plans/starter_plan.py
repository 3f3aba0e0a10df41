"""Build a first plan for the agent to edit, with the repository's own test command."""

from typing import Any

from keepcoding.domain.text import one_line
from keepcoding.ecosystems.paths import is_source
from keepcoding.git.repository import Repository
from keepcoding.workflow.plans.proposed_commands import proposed_tests

_MAX_SCOPES = 6


def starter_plan(repo: Repository, prompt: str) -> dict[str, Any]:
    first_line = next(line for line in prompt.splitlines() if line.strip())
    goal = one_line(first_line.lstrip("#> "), 200)
    goal = goal if len(goal) >= 10 else f"Carry out the request: {goal}"
    selective = proposed_tests(repo)
    contract: dict[str, Any] = {
        "goal": goal,
        "deliverables": ["What will exist afterwards"],
        "doneWhen": ["A result that one test or command can check"],
    }
    if selective:
        contract["selectiveTests"] = selective
    files = repo.fields("ls-files", "-z")
    phase = {
        "id": "first-step",
        "goal": goal,
        "verificationKind": "code",
        "allowedScope": [*_code_folders(files), *_source_lists(files)],
        "acceptanceCommands": selective.get("fullSuiteCommands", []),
    }
    return {"contract": contract, "phases": [phase]}


def _source_lists(files: list[str]) -> list[str]:
    """A new C or C++ file is not built until one of these names it."""
    is_compiled = any(path.endswith((".c", ".cc", ".cpp", ".cxx")) for path in files)
    return [name for name in ("CMakeLists.txt", "Makefile", "meson.build") if is_compiled and name in files]


def _code_folders(files: list[str]) -> list[str]:
    sources = filter(is_source, files)
    tops = {
        f"{path.partition('/')[0]}/**" if "/" in path else f"*.{path.rpartition('.')[2]}" for path in sources
    }
    visible = sorted(top for top in tops if not top.startswith((".", "docs/", "examples/")))
    return visible if 0 < len(visible) <= _MAX_SCOPES else ["src/**", "tests/**"]
