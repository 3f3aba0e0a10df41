"""A preloaded script listens to Mocha's runner, so the project keeps its own reporter."""

import json
import posixpath
import re
from collections.abc import Sequence

from keepcoding.gates.suites.reports import Result, read_report_file, results_from_json
from keepcoding.gates.suites.runners.interface import Answer, Asking, KnownRunner, Request, is_within
from keepcoding.gates.suites.runners.jest import JAVASCRIPT
from keepcoding.gates.suites.scripts import package_of
from keepcoding.gates.suites.tree_files import TreeFiles
from keepcoding.semantic.paths import folder_of

_REPORT = "mocha.json"
_PLAIN = (".js", ".cjs", ".mjs")
_COMPILER = re.compile(r"\b(tsx?|babel|swc|esbuild)\b|types")
_SPEC = re.compile(r"""\bspec["']?:""")  # the word is also a reporter's name
_PLACE = re.compile(r"[\w*][\w.*/{},-]*")  # any word: one that names no file does no harm
_OTHERS_WITH_A_VALUE = ("-R", "--reporter", "-O", "--reporter-option", "--reporter-options", "-s", "--slow")


class Mocha(KnownRunner):
    name = "mocha"
    suffixes = JAVASCRIPT
    finds_its_tests = False
    start = ("--exit",)  # a test that the plan does not name may leave a server listening
    variable = "NODE_OPTIONS"
    narrowing = ("-g", "--grep", "-f", "--fgrep", "--ignore", "--exclude")
    setup = (
        *("-r", "--require", "-u", "--ui", "-t", "--timeout", "--config", "--opts", "--file", "--extension"),
        *("--import", "--loader", "-n", "--node-option", "--globals", "--compilers", "--delay"),
    )
    valued = (*narrowing, *setup[:-1], *_OTHERS_WITH_A_VALUE, "-j", "--jobs", "--retries")
    idle = ("--version", "-V", "--help", "-h", "--list-reporters", "--list-interfaces")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program in ("mocha", "_mocha") and words[:1] != ["init"] else None

    def ask(self, request: Request) -> Asking:
        wish = json.dumps([self.name, str(request.folder / _REPORT), request.thorough])
        return Asking(
            request.arguments, {**request.preloading("mocha_listener.cjs"), "KEEP_CODING_REPORT": wish}
        )

    def read(self, answer: Answer) -> list[Result] | None:
        data = read_report_file(answer.folder / _REPORT)
        if data is None:
            return None
        return [result._replace(file=answer.path_of(result.file)) for result in results_from_json(data)]

    def runnable(self, arguments: list[str], tests: Sequence[str], files: TreeFiles) -> list[str]:
        """Mocha loads whatever it is given, so it gets only the kind of file that the project gives it."""
        settings = _settings_of(files)
        targets = self.parse(arguments).targets
        places = [*targets, *_PLACE.findall(settings)]
        if not targets and not _SPEC.search(settings):
            places.append("test")
        patterns = [re.sub(r"\{[^{}]*\}", "*", place) for place in places]
        suffixes = JAVASCRIPT if _COMPILER.search(" ".join([settings, *arguments])) else _PLAIN
        own = (path for path in files.entries if path.endswith(suffixes))
        kinds = {_kind_of(path) for path in own if any(is_within(path, each) for each in patterns)}
        return [test for test in tests if _kind_of(test) in kinds]

    def folders_passed_by(self, arguments: list[str], files: TreeFiles) -> list[str]:
        parsed, settings = self.parse(arguments), _settings_of(files)
        if parsed.has(["--recursive"]) or "recursive" in settings or _SPEC.search(settings):
            return []
        given = {posixpath.normpath(target) for target in parsed.targets} or {"test"}
        return [folder for folder in files.folders if folder and folder_of(folder) in given]


def _settings_of(files: TreeFiles) -> str:
    """As text, since they may be JSON, YAML, options or a program."""
    names = [path for path in files.entries if path.startswith(".mocharc") or path == "test/mocha.opts"]
    return "\n".join([*files.texts(names).values(), str(package_of(files.text("package.json")).get("mocha"))])


def _kind_of(path: str) -> tuple[str, str]:
    return path.partition("/")[0] if "/" in path else "", posixpath.splitext(path)[1]
