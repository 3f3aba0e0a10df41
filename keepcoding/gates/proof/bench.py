"""One temporary checkout in which the proof gate runs tests on several versions of the code."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.execution.checkouts import Checkout
from keepcoding.gates.proof import GATE
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.gates.suites.suite_runs import SuiteRuns

_MAX_NAMED = 100


class Bench:
    """Run older trees first: a build does not delete what it made from a file that a later tree adds."""

    _checkout: Checkout  # made by the first run

    def __init__(self, runs: SuiteRuns, cleanup: ExitStack) -> None:
        self.runs = runs
        self._cleanup = cleanup
        self._tree = ""
        self._built: dict[str, SuiteRun] = {}  # the builds that are up to date
        self._controls: dict[str, SuiteRun] = {}

    def run(self, tree: str, text: str, *, timeout_ms: int | None = None, thorough: bool = True) -> SuiteRun:
        """Build what a command needs and run it. A build that fails stands for the run."""
        self._switch_to(tree)
        files, runs = self.runs.files(tree), self.runs
        for build in runs.builds_for(files, runs.ignored, [text]):
            if build == text:
                break
            if build not in self._built:
                self._built[build] = runs.run_in(self._checkout, files, build, GATE)
            if not self._built[build].run.succeeded:
                return self._built[build]
        limit = {"timeout_ms": timeout_ms} if timeout_ms else {}
        return runs.run_in(self._checkout, files, text, GATE, thorough=thorough, **limit)

    def control(self, text: str) -> SuiteRun:
        """Return a command's result on the candidate in this checkout, where it may differ from the work tree's."""
        if text not in self._controls:
            self._controls[text] = self.run(self.runs.new.tree, text)
        return self._controls[text]

    def run_with_files(
        self, files: Mapping[str, bytes], text: str, timeout_ms: int, stops_early: bool
    ) -> SuiteRun:
        """Run a command on the candidate, with some of its files replaced for this run."""
        command = recognise(text, self.runs.new)
        may_add_options = (
            command.direct
            and " -- " not in text
            and not self.runs.context.executor.allows_only_listed_commands
        )
        if stops_early and command.runner and may_add_options and text not in self.runs.preparation:
            text = " ".join([text, *command.runner.stop_early_options])
        self._switch_to(self.runs.new.tree)
        originals = {path: (self._checkout.root / path).read_bytes() for path in files}
        try:
            self._write(files)
            return self.run(self._tree, text, timeout_ms=timeout_ms, thorough=not stops_early)
        finally:
            self._write(originals)

    def narrowed(
        self, commands: Sequence[SuiteCommand], tests: Sequence[str], names: Sequence[str] = ()
    ) -> list[str]:
        """Return commands that run only these test files, or the named tests in them, where that is possible."""
        names = sorted(set(names)) if len(names) <= _MAX_NAMED else ()
        if self.runs.context.executor.allows_only_listed_commands or len(tests) > _MAX_NAMED:
            return []
        texts = []
        for launch in (each.launch for each in commands if each.launch and not each.has_unreported_tests):
            covered = [path for path in tests if launch.covers(path)]
            if covered and launch.runner.selects_files and (text := launch.command_for_tests(covered, names)):
                texts.append(text)
        return list(dict.fromkeys(texts))

    def _write(self, files: Mapping[str, bytes]) -> None:
        self._built.clear()
        for path, content in files.items():
            (self._checkout.root / path).write_bytes(content)

    def _switch_to(self, tree: str) -> None:
        previous, self._tree = self._tree, tree
        if not previous:
            self._checkout = self._cleanup.enter_context(self.runs.context.workspace.clean_checkout(tree))
        elif previous != tree:
            self._built.clear()
            self._checkout.switch_to(tree)
