"""Python's linters, type checkers and coverage tools."""

from keepcoding.ecosystems.checks import CheckRules

_TOOLS = (
    "ruff|black|isort|flake8|pyflakes|pycodestyle|pydocstyle|pylint|bandit|vulture|deptry|interrogate"
    "|mypy|pyright|basedpyright|pyrefly|ty|importlinter|coverage"
)
_TASKS = "tool.poe tool.pdm.scripts tool.taskipy tool.rye.scripts tool.pixi.tasks tool.hatch.envs"
_RULES = r"[\w-]+(\s*,\s*[\w-]+)*"

RULES = CheckRules(
    tools=f"{_TOOLS}|dmypy|lint-imports|cov",
    usual_commands=(
        ("ruff check .", "ruff.toml .ruff.toml", ""),
        ("ruff check .", "pyproject.toml", r"\[tool\.ruff"),
        ("flake8", ".flake8 setup.cfg tox.ini", r"\[flake8\]"),
        (
            "mypy",
            "mypy.ini .mypy.ini setup.cfg pyproject.toml",
            r"\[(tool\.)?mypy\][^\[]*\n(files|packages) *=",
        ),
        (
            "mypy .",
            "mypy.ini .mypy.ini setup.cfg pyproject.toml",
            r"\[(tool\.)?mypy\](?![^\[]*\n(files|packages) *=)",
        ),
    ),
    settings=r"\.?(ruff|ty|pyrefly)\.toml|\.?mypy\.ini|\.?pylintrc(\.toml)?|pyrightconfig\.json"
    r"|\.(flake8|pycodestyle|pydocstyle|bandit|isort\.cfg|importlinter|coveragerc(\.toml)?)",
    task_files=r"noxfile\.py",
    shared_keys={
        "pyproject.toml": " ".join([*(f"tool.{name}" for name in _TOOLS.split("|")), _TASKS]),
        "hatch.toml": "envs",
    },
    shared_blocks={
        r"setup\.cfg|tox\.ini": rf"^\[({_TOOLS}|testenv:.*(lint|typ|style|cov)).*\n(?:(?!\[).*\n)*"
    },
    neutral_keys="target-version|python_?[vV]ersion|py-version|quote-style|indent-(style|width)|line-ending"
    "|skip-(magic-trailing-comma|string-normalization)|known[-_](first|third)[-_]party|mypy_path|extraPaths",
    manifests=r"pyproject\.toml|setup\.py",
    suppression=r"(?i)#\s*((ruff|flake8)\s*:\s*)?no(qa|sec)\b|\b(type|pyright|ty|pyrefly|ruff)\s*:\s*(ignore|disable)"
    r"|#\s*(mypy|pyright):|pylint\s*:\s*(disable|skip)|pragma[:\s]?\s*no\s*(cover|branch)|fmt:\s*(off|skip)|isort:",
    attribute=r"@(typing\.)?no_type_check\b",
    narrow=r"#\s*(noqa:\s*[A-Z]+\d{3,}([\s,]+[A-Z]+\d{3,})*|nosec:?\s+B\d+|pragma: no (cover|branch)"
    rf"|(type|pyright|ty|pyrefly):\s*ignore\s*\[{_RULES}\]|pylint:\s*disable-next=(?!all){_RULES})"
    rf"|(?<=\S)\s+#\s*pylint:\s*disable=(?!all){_RULES}",
    comment="#",
)
