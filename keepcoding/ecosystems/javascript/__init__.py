"""JavaScript and TypeScript, with their package managers and test runners."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepcoding.domain.launchers import skip_options
from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.base import (
    BRACE_HINTS,
    CommandRules,
    Ecosystem,
    PathRules,
    SourceRules,
    SubProject,
)
from keepcoding.ecosystems.javascript import packages
from keepcoding.ecosystems.scripts import Script

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

_TASK_RUNNERS = ("turbo", "nx", "lerna")
_TEST = r"([._-](test|spec)|(^|/)(test|test-[^/]*)|(^|/)(__tests__|test)/.*)(?<!\.d)\.[cm]?[jt]sx?$"
_NAMED_AS_TEST = r"[._-](test|spec)\.[^/.]*$"
_HELPER = r"(^|/)_*(fixtures?|helpers?|support|utils?|mocks|setup|testdata)_*[/.]"


def _is_test(path: str) -> bool:
    return bool(re.search(_TEST, path) and (re.search(_NAMED_AS_TEST, path) or not re.search(_HELPER, path)))


def _runner_command(files: Tree, tests: list[str], installed: str) -> str | None:
    """Guess how a package without a `test` script runs its tests."""
    if tests and files.holds_here_or_above("nx.json"):  # Its targets come from project.json or from plugins.
        return "nx run-many -t test" if files.holds("nx.json") else "nx test"
    sample = "\n".join(files.texts(tests).values())
    if "node:test" in sample:
        return "node --test"
    if "'vitest'" in installed or "vitest" in sample:
        return "vitest run"
    return next((name for name in ("jest", "mocha") if f"'{name}'" in installed), None)


class JavaScript(Ecosystem):
    name = "javascript"
    checks = "checks.RULES"
    functions = "functions.JavaScriptFunctions"
    syntaxes = {
        "javascript": "syntax.JavaScriptSyntax",
        "typescript": "typescript.TypeScriptSyntax",
        "tsx": "typescript.TypeScriptSyntax",
    }
    resolver = "resolver.JavaScriptResolver"
    source = SourceRules(
        editor="editor.JavaScriptEditor",
        hints={**BRACE_HINTS, "runner_patches": "assert|global"},
        runners_may_isolate=True,
        shared_settings={"package.json": "jest vitest mocha ava"},
        load_errors="Cannot find (module|package)|Failed to (resolve|load)|SyntaxError",
        library_frames=r"node:(internal|async_hooks)|node_modules/",
        runner_words=r"node:test|\b(vitest|jest|mocha)\b|JEST_|VITEST|NODE_TEST_|outputFile",
        exit_words="exitCode|uncaughtException",
    )
    paths = PathRules(
        languages={"javascript": "js jsx mjs cjs", "typescript": "ts mts cts", "tsx": "tsx"},
        is_test=_is_test,
        runner_settings=(
            r"(^|/)((jest|vitest)\.[^/]*(config|workspace|projects|preset)[^/]*|\.mocharc[^/]*|mocha\.opts"
            r"|[^/]*(\.setup|setupTests|test-setup)\.[cm]?[jt]sx?|ava\.config\.\w+|jasmine\.(json|m?js)"
            r"|\.taprc|\.npmrc)$|(^|/)__mocks__/"
        ),
        build_settings=r"(^|/)(vite\.config\.[cm]?[jt]sx?|babel\.config\.\w+|\.babelrc[^/]*|(nx|project)\.json)$",
        configuration=r"(^|/)([^/]*\.(config|conf|setup|workspace)|\.[^/]*rc|setupTests)\.[cm]?[jt]sx?$",
        lock_files={"package.json": packages.LOCK_FILES},
    )
    commands = CommandRules(
        interpreters="node|tsx|ts-node",
        interpreter_options="--import --require",
        tests="ts-mocha|ava|tap|uvu|lab|qunit|jasmine|karma|cypress",
        builds="tsc",
        linters="prettier|biome|dprint|standard|xo|knip|(vue-tsc|svelte-check)|tsc (.* )?--noEmit|node --check",
    )
    runner_table = {
        "vitest": "vitest.Vitest",
        "jest": "jest.Jest",
        "mocha _mocha": "mocha.Mocha",
        "node nodejs tsx": "node.NodeTest",
        "tape": "tape.Tape",
    }

    def leaves_tests_alone(self, path: str, old: str, new: str) -> bool:
        """Only its targets matter in Nx's project.json, and a file of that name may well be plain data."""
        if name_of(path) != "project.json":
            return False
        return packages.parse_package(old).get("targets") == packages.parse_package(new).get("targets")

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        """Find the runner in `yarn jest` and in `node node_modules/jest/bin/jest.js`."""
        if program in packages.MANAGERS and words[1:]:
            return words[1:] if self._is_runner_package(words[1]) or words[1] in _TASK_RUNNERS else None
        if program == "node" and (script := skip_options(words[1:], self.commands.interpreter_options)):
            name = name_of(script[0]).partition(".")[0]
            if "node_modules" in script[0] and self._is_runner_package(name):
                return [name, *script[1:]]
        return None

    def script_of(self, program: str, words: list[str], folder: str, files: Tree) -> Script | None:
        if program not in (*packages.MANAGERS, *_TASK_RUNNERS):
            return None
        from keepcoding.ecosystems.javascript.workspaces import workspace_script

        if (script := workspace_script(program, words[1:], folder, files)) or program in _TASK_RUNNERS:
            return script
        return packages.package_script(program, words[1:], folder, files)

    def projects(self, files: Tree) -> list[SubProject]:
        from keepcoding.ecosystems.javascript.workspaces import packages_in

        return packages_in(files)

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        package = packages.parse_package(files.text("package.json"))
        if script := packages.scripts_in(package).get("test"):
            # Without CI=true, these watch the files and never end.
            watches = re.search(r"\b(react-scripts|craco) test", script)
            return f"{'CI=true ' if watches else ''}{packages.manager_of(files)} test"
        command = _runner_command(
            files, tests, f"{package.get('devDependencies')} {package.get('dependencies')}"
        )
        return f"yarn exec {command}" if command and packages.uses_plug_and_play(files) else command

    def build_command(self, files: Tree) -> str | None:
        package = packages.parse_package(files.text("package.json"))
        return f"{packages.manager_of(files)} run build" if "build" in packages.scripts_in(package) else None

    def _is_runner_package(self, name: str) -> bool:
        runner = self.runner_for(name)
        return runner is not None and runner.name == name.lstrip("_")
