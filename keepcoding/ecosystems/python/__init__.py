"""Python, with pytest and unittest."""

from __future__ import annotations

import re
import shlex
import shutil
import sys
from functools import lru_cache
from typing import TYPE_CHECKING

from keepcoding.domain.launchers import skip_options
from keepcoding.domain.paths import folders_above
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules, SourceRules
from keepcoding.ecosystems.python import interpreter
from keepcoding.ecosystems.python.pytest_settings import FILES, PytestSettings

if TYPE_CHECKING:
    from keepcoding.ecosystems.scripts import Script
    from keepcoding.git.tree import Tree

_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt")
_LAUNCHERS = {"uv.lock": "uv run", "poetry.lock": "poetry run", "pdm.lock": "pdm run"}
_IMPORTED_BY_RUNNERS = (*sys.stdlib_module_names, "iniconfig", "packaging", "pygments", "py", "coverage")


@lru_cache(maxsize=1)  # It is asked about each changed file in turn.
def _pytest_settings(files: Tree) -> PytestSettings:
    return PytestSettings(files.entries, files.texts)


class Python(Ecosystem):
    name = "python"
    checks = "checks.RULES"
    functions = "functions.PythonFunctions"
    syntaxes = {"python": "syntax.PythonSyntax"}
    resolver = "resolver.PythonResolver"
    tracer = "tracer.PytestTracer"
    source = SourceRules(
        editor="editor.PythonEditor",
        hints={
            "stub_functions": r"""\bpass\b|\.\.\.|NotImplemented|:\s*(#|r?["'])""",
            "runner_patches": r"pytest|unittest|\.assert[A-Z]",
        },
        maybe_comment="#.*",
        example_marker=">>>",
        has_examples_in_pages=True,
        shared_settings={
            "pyproject.toml": "tool.pytest tool.tox project.entry-points.pytest11",
            "setup.cfg": "tool:pytest",
        },
        generated_folders="site-packages/",
        load_errors="ModuleNotFoundError|ImportError|SyntaxError",
        library_frames=r"site-packages/|/lib/python\d",
        example_library="doctest",
        runner_words=r"\b_?pytest\b|\bunittest\b(?!\.mock| import mock)|SkipTest|PYTEST_|junit"
        "|TEST_RUNNER|DiscoverRunner",
        exit_words="SystemExit|atexit|excepthook",
    )
    paths = PathRules(
        languages={"python": "py pyi pyw"},
        is_test=re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests|unittest_[^/]*)\.py$").search,
        runner_settings=(
            r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|manage\.py|(site|user)customize\.py|[^/]*\.pth)$"
            r"|\.dist-info/|^(src/)?(pytest|_pytest|pluggy|unittest)(\.py$|/)"
        ),
        # `python -m pytest` imports from the current folder first, whatever it is looking for.
        shadowing=rf"^({'|'.join(_IMPORTED_BY_RUNNERS)})(/__init__)?\.py$",
        configuration=r"(^|/)(setup|noxfile|sitecustomize)\.py$",
        manifests=r"pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt|Pipfile|(pytest|tox)\.ini|manage\.py",
        lock_files={"pyproject.toml": "uv.lock poetry.lock pdm.lock"},
    )
    commands = CommandRules(
        interpreters="python",
        interpreter_options=interpreter.OPTIONS_WITH_VALUES,
        tests="nose2|nosetests|trial|behave|doctest",
        linters="ruff|black|isort|flake8|pyflakes|pycodestyle|mypy|(based)?pyright|ty|pyrefly|bandit"
        "|codespell|py_compile|compileall",
    )
    runner_table = {
        "pytest py.test": "pytest.Pytest",
        "unittest": "unittest.Unittest",
        "manage.py django django-admin": "django.Django",
        "hatch": "hatch.HatchTest",
        "tox": "sessions.Tox",
        "nox": "sessions.Nox",
    }

    def is_test_in(self, files: Tree, path: str) -> bool:
        return _pytest_settings(files).collects(path)

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        is_python = re.fullmatch(r"python|\$[({]?py(thon)?[)}]?", program)  # or a script's variable for it
        script = skip_options(words[1:], interpreter.OPTIONS_WITH_VALUES) if is_python else []
        if script[1:2] == ["test"] and program_name(script[0]) == "manage.py":
            return script
        return interpreter.module_command(words) if is_python else None

    def script_of(self, program: str, words: list[str], folder: str, files: Tree) -> Script | None:
        if program not in ("hatch", "pdm"):
            return None
        from keepcoding.ecosystems.python.named_scripts import named_script

        return named_script(program, words, folder, files)

    def runner_in_script(self, words: list[str], path: str, text: str) -> list[str] | None:
        if not re.search(r"^[ \t]*unittest\.main\(", text, re.M) or interpreter.is_isolated(words):
            return None
        return [words[0] if program_name(words[0]) == "python" else "python", "-m", "unittest", path]

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        has_own_file = any(files.holds(name) for name in FILES if "pytest" in name)
        is_mentioned = "pytest" in "".join(files.texts(_SETTINGS).values())
        uses_pytest = has_own_file or is_mentioned or files.ending_in("conftest.py")
        if not tests and not uses_pytest:
            return None
        places = (files.repo.root / folder for folder in (files.folder, *folders_above(files.folder)))
        has_environment = any(any(place.glob("*venv/pyvenv.cfg")) for place in places)
        locks = {} if has_environment else _LAUNCHERS
        launchers = (each for lock, each in locks.items() if files.holds_here_or_above(lock))
        launcher = next(launchers, "")
        if not (launcher or has_environment) and shutil.which("hatch"):
            from keepcoding.ecosystems.python.named_scripts import hatch_test_command

            if command := hatch_test_command(files):
                return command
        python = f"{launcher} python".strip()
        if python == "python" and not (has_environment or shutil.which("python")) and shutil.which("python3"):
            python = "python3"  # as on macOS and Debian
        if files.holds("manage.py") and not uses_pytest:
            return f"{python} manage.py test"
        sample = "\n".join(files.texts(tests).values())
        needs_pytest = re.search(r"\bpytest\b|^(async )?def test", sample, re.M)
        if uses_pytest or needs_pytest or "unittest" not in sample:
            return f"{python} -m pytest -q"
        return f"{python} -m unittest {shlex.join(self.load('unittest.Unittest').whole_suite(files))}".strip()

    def locate_test(self, word: str, files: Tree) -> tuple[str, list[str]] | None:
        """Find a dotted name such as `tests.test_cart.Cart.test_total`."""
        parts = word.split(".")
        for count in range(len(parts), 0, -1):
            module = "/".join(parts[:count]) + ".py"
            if module in files.entries and self.paths.is_test(module):
                return module, parts[count:]
        return None
