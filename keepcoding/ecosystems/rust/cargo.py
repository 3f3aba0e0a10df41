"""`cargo test` names each test binary, then each of its tests, then sums them up."""

import re
from collections.abc import Sequence
from itertools import pairwise

from keepcoding.ecosystems.reports import Result, Status, UnreadableReportError
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_QUIET = ("-q", "--quiet", "--format=terse")
_VERBOSE = ("-v", "-vv", "--verbose")  # with these, cargo names a binary but not its source file
_DEEPEST_MODULE = 20
# Not tied to the start of a line: the binary before may have exited in the middle of one.
_BINARY = re.compile(
    r"(?:^ +|   )(?:Running (?:unittests )?(\S+) \(.*\)|Running `.*`(?=\n\nrunning )|Doc-tests \S+)$",
    re.MULTILINE,
)
_TEST = re.compile(r"^test (.+?)(?: - should panic)? \.\.\. (ignored)?", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. \d+ passed", re.MULTILINE)
_FAILURES = re.compile(r"^failures:\n((?: {4}.+\n)+)", re.MULTILINE)


class CargoTest(TestRunner):
    name = "cargo test"
    suffixes = (".rs",)
    has_tests_in_sources = True
    narrowing = (
        "--test",
        "--bin",
        "-p",
        "--package",
        "--skip",
        "--exclude",
        "--lib",
        "--bins",
        "--doc",
        "--ignored",
    )
    setup = ("--features", "-F", "--manifest-path", "--all-features", "--no-default-features", "--offline")
    valued = (*narrowing[:6], *setup[:3], "-j", "--jobs", "--test-threads", "--target", "--color", "--format")
    idle = ("--no-run", "--list", "--help", "-h")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        rest = words[1:] if words and words[0].startswith("+") else words
        return rest[1:] if program == "cargo" and rest[:1] in (["test"], ["t"]) else None

    def ask(self, request: ReportRequest) -> ReportOptions | None:
        arguments = [word for word in request.arguments if word not in _QUIET]
        if ("--format", "terse") in pairwise(arguments):
            arguments[arguments.index("--format") + 1] = "pretty"
        if not request.can_pass(arguments):
            return None
        if request.direct:
            arguments = [word for word in arguments if word not in _VERBOSE]
        if request.thorough and "--no-fail-fast" not in arguments:
            arguments.insert(0, "--no-fail-fast")
        return ReportOptions(arguments, {"CARGO_TERM_QUIET": "false"})

    def read(self, answer: RunOutput) -> list[Result] | None:
        _, *sections = _BINARY.split(answer.output)
        if not sections:
            return None
        binaries = zip(sections[::2], sections[1::2], strict=True)
        return [result for root, text in binaries for result in _results(root, text, answer.files)]

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        """Most of the time goes into compiling, which a narrower run would not save."""
        return ["--workspace"]

    def whole_suite(self, files: Tree) -> list[str]:
        return ["--workspace"]

    def covers(self, arguments: list[str], test: str) -> bool:
        parsed = self.parse(arguments)
        return test.endswith(".rs") and not parsed.targets and not parsed.has(self.narrowing)

    def folders_passed_by(self, arguments: list[str], files: Tree) -> list[str]:
        """By default Cargo tests a workspace's root package, or its `default-members`, and no other."""
        manifest = files.text("Cargo.toml")
        has_a_default = "[workspace" in manifest and re.search(r"\[package\]|default-members", manifest)
        if not has_a_default or self.parse(arguments).has(("--workspace", "--all")):
            return []
        return [path.removesuffix("/Cargo.toml") for path in files.entries if path.endswith("/Cargo.toml")]


def _results(root: str | None, text: str, files: Tree) -> list[Result]:
    if " bytes of output left out]" in text:
        raise UnreadableReportError("is longer than the output that is kept")
    file = (files.ending_in(root) or root) if root else ""
    failed = {name.strip() for names in _FAILURES.findall(text) for name in names.splitlines()}
    results = []
    for name, ignored in _TEST.findall(text):
        status: Status = "failed" if name in failed else "skipped" if ignored else "passed"
        results.append(Result(_module_file(file, name, files), re.sub(r" \(line \d+\)", "", name), status))
    if re.search(r"^running \d+ test", text, re.MULTILINE) and not _SUMMARY.search(text):
        return [Result(file, "", "failed", "it exited before its tests had all run")]
    return results


def _module_file(root: str, name: str, files: Tree) -> str:
    """`cart::tests::adds` in src/lib.rs lives in src/cart.rs, if there is one."""
    folder, modules = root.rpartition("/")[0], name.split("::", _DEEPEST_MODULE)[:-1]
    stems = ("/".join([folder, *modules[:count]]) for count in range(len(modules), 0, -1))
    return next(
        (path for stem in stems for path in (f"{stem}.rs", f"{stem}/mod.rs") if path in files.entries), root
    )
