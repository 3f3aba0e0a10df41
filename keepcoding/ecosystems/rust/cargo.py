"""`cargo test` prints the name of each test binary, a line for each of its tests, and a summary."""

import re
from collections.abc import Sequence
from itertools import pairwise

from keepcoding.ecosystems.reports import Result, Status
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_QUIET = ("-q", "--quiet", "--format=terse")
_VERBOSE = ("-v", "-vv", "--verbose")  # with these, cargo names a binary but not its source file
_MAX_MODULE_DEPTH = 20
# The heading need not start a line, because the previous binary may have exited in the middle of one.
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
    selects_files = False
    filter_options = "--test= --bin= -p= --package= --skip= --exclude= --lib --bins --doc --ignored"
    setup_options = "--features= -F= --manifest-path= --all-features --no-default-features --offline"
    no_run_options = "--no-run --list --help -h"
    other_options = "-j= --jobs= --test-threads= --target= --color= --format="

    def arguments_in(self, words: list[str]) -> list[str] | None:
        rest = words[1:] if words and words[0].startswith("+") else words
        return rest[1:] if rest[:1] in (["test"], ["t"]) else None

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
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

    def read_report(self, output: RunOutput) -> list[Result] | None:
        _, *sections = _BINARY.split(output.text)
        if not sections:
            return None
        binaries = zip(sections[::2], sections[1::2], strict=True)
        return [result for root, text in binaries for result in _results(root, text, output.files)]

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        """Most of the time goes into compiling, which a narrower run would not save."""
        return ["--workspace"]

    def whole_suite(self, files: Tree) -> list[str]:
        return ["--workspace"]

    def covers(self, arguments: Arguments, test: str) -> bool:
        return not arguments.targets  # A target is a filter on the tests' names.

    def skipped_folders(self, arguments: Arguments, files: Tree) -> list[str]:
        """By default Cargo tests a workspace's root package, or its `default-members`, and no other."""
        manifest = files.text("Cargo.toml")
        has_a_default = "[workspace" in manifest and re.search(r"\[package\]|default-members", manifest)
        is_alone = manifest and "[workspace" not in manifest
        if not is_alone and (not has_a_default or arguments.has("--workspace --all")):
            return []
        return [path.removesuffix("/Cargo.toml") for path in files.entries if path.endswith("/Cargo.toml")]


def _results(root: str | None, text: str, files: Tree) -> list[Result]:
    file = _crate_root(root, [name for name, _ in _TEST.findall(text)], files) if root else ""
    failed = {name.strip() for names in _FAILURES.findall(text) for name in names.splitlines()}
    results = []
    for name, ignored in _TEST.findall(text):
        status: Status = "failed" if name in failed else "skipped" if ignored else "passed"
        results.append(Result(module_file(file, name, files), re.sub(r" \(line \d+\)", "", name), status))
    if re.search(r"^running \d+ test", text, re.MULTILINE) and not _SUMMARY.search(text):
        return [Result(file, "", "failed", "it exited before its tests had all run")]
    return results


def _crate_root(root: str, tests: list[str], files: Tree) -> str:
    """Each member of a workspace may have a `src/lib.rs`. Return the one whose files define these tests."""
    nearest = files.ending_in(root) or root
    members = (path for path in files.entries if path.endswith(f"/{root}") and path != nearest)

    def defined_in(path: str) -> int:
        return sum(
            f"fn {name.rpartition(':')[2]}(" in files.text(module_file(path, name, files)) for name in tests
        )

    return max([nearest, *members], key=defined_in)


def module_file(root: str, name: str, files: Tree) -> str:
    """Return a test's file: `cart::tests::adds` of src/lib.rs is in src/cart.rs, if that exists."""
    folder, modules = root.rpartition("/")[0], name.split("::", _MAX_MODULE_DEPTH)[:-1]
    stems = ("/".join([folder, *modules[:count]]) for count in range(len(modules), 0, -1))
    return next(
        (path for stem in stems for path in (f"{stem}.rs", f"{stem}/mod.rs") if path in files.entries), root
    )
