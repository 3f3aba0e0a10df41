"""cargo-nextest prints a line for each test, with the name of its binary."""

import re

from keepcoding.domain.paths import folder_of, join
from keepcoding.ecosystems.reports import Result, Status
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput
from keepcoding.ecosystems.rust.cargo import CargoTest, module_file
from keepcoding.ecosystems.settings import parse_settings, value_at
from keepcoding.git.tree import Tree

_TEST = re.compile(
    r"^ *+(?:TRY \d+ )?([A-Z][A-Z+ -]{2,14}?) \[[ \d.s]+\] (?:\([^)]*\) )?(\S+) (.+)", re.MULTILINE
)
_SUMMARY = re.compile(r"^ *+Summary \[[ \d.s]+\] +\d+(/\d+)? tests? run", re.MULTILINE)
_STATUSES: dict[str, Status] = {"PASS": "passed", "LEAK": "passed", "SKIP": "skipped"}
_PROGRESS = ("START", "SLOW", "SETUP", "SETUP PASS", "TERMINATING")
_STOPPING = ("--fail-fast", "--ff")


class Nextest(CargoTest):
    name = "nextest"
    report_variable = "NEXTEST_STATUS_LEVEL"
    filter_options = f"{CargoTest.filter_options} -E= --filterset= --filter-expr= --partition="
    setup_options = f"{CargoTest.setup_options} -P= --profile= --config-file="
    other_options = f"{CargoTest.other_options} --retries= --status-level= --final-status-level= --max-fail="

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words[2:] if words[:2] in (["nextest", "run"], ["nextest", "r"]) else None

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        parsed = self.parse(request.arguments)
        if parsed.has("--status-level --message-format"):
            return None
        arguments = request.arguments
        if request.thorough and not parsed.has("--no-fail-fast --nff --max-fail"):
            arguments = ["--no-fail-fast", *(word for word in arguments if word not in _STOPPING)]
        return ReportOptions(arguments, {"NEXTEST_STATUS_LEVEL": "skip"})

    def read_report(self, output: RunOutput) -> list[Result] | None:
        summaries = list(_SUMMARY.finditer(output.text))
        if not summaries:
            return None
        packages = _package_folders(output.files)
        # A test that is retried has several lines, and the last one counts.
        lines = _TEST.findall(output.text, 0, summaries[-1].start())
        words = {(binary, name.strip()): word for word, binary, name in lines if word not in _PROGRESS}
        results = []
        for (binary, name), word in words.items():
            file = module_file(_root_of(binary, packages, output.files), name, output.files)
            results.append(Result(file, name if file else f"{binary}::{name}", _STATUSES.get(word, "failed")))
        return output.with_exit_code(results) if results else []


def _package_folders(files: Tree) -> dict[str, str]:
    manifests = files.texts(files.by_name.get("Cargo.toml", ()))
    return {
        str(value_at(parse_settings(text, path), ["package", "name"])): folder_of(path)
        for path, text in manifests.items()
    }


def _root_of(binary: str, packages: dict[str, str], files: Tree) -> str:
    """Return the main file of a binary such as `shop`, `shop::cart` or `shop::bin/till`, or "" if it is unusual."""
    package, _, target = binary.partition("::")
    kind, _, name = target.rpartition("/")
    folder = {"": "tests", "bin": "src/bin", "example": "examples"}.get(kind, "benches")
    paths = [f"{folder}/{name}.rs", f"{folder}/{name}/main.rs", *["src/main.rs"] * (kind == "bin")]
    found = (join(packages.get(package, ""), path) for path in (paths if target else ["src/lib.rs"]))
    return next((path for path in found if path in files.entries), "")
