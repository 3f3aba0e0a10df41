"""Every run of tests that one trial makes: on the candidate, on the baseline, and on trees in between."""

import shlex
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.file_kinds import is_build_output
from keepcoding.domain.verdicts import CommandRun
from keepcoding.gates.interface import Trial
from keepcoding.gates.suites import ignored_files
from keepcoding.gates.suites.baseline_cache import AtStart, BaselineCache
from keepcoding.gates.suites.commands import SuiteCommand, recognise
from keepcoding.gates.suites.older_trees import fitted
from keepcoding.gates.suites.reports import Report
from keepcoding.gates.suites.running import SuiteRun, run_with_report
from keepcoding.gates.suites.tree_files import TreeFiles
from keepcoding.system.checkouts import temporary_checkout
from keepcoding.system.clock import timestamp
from keepcoding.system.git import Repository

if TYPE_CHECKING:
    from keepcoding.semantic.impact import Impact

_NOT_FOUND = 127


class SuiteRuns:
    """Shared by the gates of a trial, so that no command runs twice on one tree."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.made: dict[str, SuiteRun] = {}  # on the candidate, by command
        self.templates: dict[str, str] = {}  # the plan's commandTemplate, by each command made from it
        self._files: dict[str, TreeFiles] = {}
        self.new = self.files(trial.candidate.tree)
        self.old = self.files(trial.candidate.base_tree)
        # Now, before any command has written to the work tree.
        self.fresh_ignored = self._survey().fresh

    @classmethod
    def of(cls, trial: Trial) -> "SuiteRuns":
        if cls not in trial.shared:
            trial.shared[cls] = cls(trial)
        runs: SuiteRuns = trial.shared[cls]
        return runs

    def files(self, tree: str) -> TreeFiles:
        return self._files.setdefault(tree, TreeFiles(self.trial.repo, tree))

    @cached_property
    def acceptance(self) -> list[SuiteCommand]:
        return [recognise(text, self.new) for text in self.trial.phase.acceptance_commands]

    @cached_property
    def preparation(self) -> list[SuiteCommand]:
        """The acceptance commands that build what a later one tests."""
        last = max((at for at, command in enumerate(self.acceptance) if command.runs_tests), default=0)
        return [command for command in self.acceptance[:last] if command.prepares]

    @cached_property
    def impact(self) -> "Impact":
        from keepcoding.semantic import api

        return api.impact_of_change(self.trial.repo, self.old.tree, self.new.tree)

    def is_planned(self, text: str) -> bool:
        """Whether the plan names this command. We make up others from what the repository shows."""
        return text in (
            *self.templates,
            *self.trial.contract.full_suite,
            *self.trial.phase.acceptance_commands,
        )

    def on_candidate(self, text: str, purpose: str, *, thorough: bool = False) -> SuiteRun:
        if text not in self.made:
            execute = partial(self.trial.run, text, purpose, template=self.templates.get(text))
            run = partial(
                run_with_report, text, self.new, self.trial.runner.policy, execute, thorough=thorough
            )
            self.made[text] = self._learning(run) if self._teaches(text) else run()
        return self.made[text]

    def everything_reported(self) -> Report:
        """Of the candidate, by all commands together."""
        return Report(result for run in self.made.values() if run.report for result in run.report.results)

    def again(self, text: str, purpose: str) -> SuiteRun:
        """A second opinion on the candidate, which is not kept as evidence."""
        run = self._run_in(self.trial.workplace(), self.new, text, purpose)
        self.trial.after_command(text)
        return run

    def elsewhere(self, tree: str, texts: Sequence[str], purpose: str) -> list[SuiteRun]:
        """One run for each command, in a temporary checkout that has no ignored file written since `start`."""
        if not texts:
            return []
        files, ignored = self.files(tree), self._survey()
        with temporary_checkout(self.trial.repo, tree, linked=ignored.needed) as place:
            built = [
                self._run_in(place, files, text, purpose) for text in self._builds(files, ignored, texts)
            ]
            runs = [self._run_in(place, files, text, purpose) for text in texts]
        broken = next((build.run for build in built if not build.run.succeeded), None)
        # A build that failed explains more than the tests that then could not start.
        return [
            SuiteRun(run.command, broken) if broken and not run.run.succeeded and not _ran_tests(run) else run
            for run in runs
        ]

    def at_start(self, text: str, purpose: str, tree: str | None = None) -> AtStart | None:
        """How a command fared before the phase. None where it had nothing to run then."""
        before = self.files(tree) if tree else self.old
        command = fitted(text, self.new, before)
        if command is None:
            return None
        if text in self.templates:
            self.templates[command] = self.templates[text]
        key = (
            before.tree,
            self.trial.candidate.baseline.taken_ms,
            command,
            [each.text for each in self.preparation],
        )
        cache = BaselineCache(self.trial.repo.state_dir, *key)
        if cached := cache.load():
            return cached
        self.trial.report("Running the same tests on the code as it stood at the start")
        (run,) = self.elsewhere(before.tree, [command], purpose)
        at_start = AtStart(run.run.succeeded, run.report)
        if run.run.stopped is None:
            cache.store(at_start)
        return at_start

    def _run_in(self, place: Repository, files: TreeFiles, text: str, purpose: str) -> SuiteRun:
        def execute(**options: Any) -> CommandRun:
            return self.trial.run_in(
                place, files.tree, text, purpose, template=self.templates.get(text), **options
            )

        try:
            return run_with_report(text, files, self.trial.runner.policy, execute, thorough=True)
        except (PrerequisiteError, RefusedError) as error:
            if error.code != "missing-program" and (error.code != "policy-denied" or self.is_planned(text)):
                raise
            # A test program that did not compile, say, or a command of our own making that is not allowed.
            never_ran = CommandRun(
                command=text,
                purpose=purpose,
                exit_code=_NOT_FOUND,
                output=error.message,
                started_at=timestamp(),
                duration_ms=0,
            )
            return SuiteRun(recognise(text, files), never_ran)

    def _builds(
        self, files: TreeFiles, ignored: ignored_files.IgnoredFiles, texts: Sequence[str]
    ) -> list[str]:
        """What must run in a bare checkout before the tests can."""
        builds = [text for each in self.preparation if (text := fitted(each.text, self.new, files))]
        planned = " ".join([*builds, *texts])
        for folder in map(shlex.quote, ignored.cmake_folders):
            if folder in planned and "-B" not in planned and "--preset" not in planned:
                builds[:0] = [f"cmake -S . -B {folder}", f"cmake --build {folder}"]
        stale_output = any(map(is_build_output, ignored.fresh))
        if stale_output and not builds and recognise("npm run build", files).defined:
            builds.append("npm run build")
        return builds

    def _survey(self) -> ignored_files.IgnoredFiles:
        candidate = self.trial.candidate
        ignored = [*candidate.baseline.ignored, *candidate.new_ignored]
        return ignored_files.survey(self.trial.repo.root, ignored, candidate.baseline.taken_ms)

    def _teaches(self, text: str) -> bool:
        """A run of the whole suite shows, at little cost, which functions each test file executes."""
        command = recognise(text, self.new)
        if command.launch is None or command.launch.runner.name != "pytest" or not command.direct:
            return False
        parsed = command.launch.runner.parse(command.launch.arguments)
        whole = all(target.strip("./") in ("", "tests", "test") for target in parsed.targets)
        return text in self.trial.contract.full_suite or (
            whole and not parsed.has(command.launch.runner.narrowing)
        )

    def _learning(self, run: partial[SuiteRun]) -> SuiteRun:
        from keepcoding.semantic import api

        with api.learning(self.trial.repo, self.new.tree, root=self.trial.workplace().root) as lesson:
            return run(additions=lesson.environment, writable=[lesson.folder])


def _ran_tests(run: SuiteRun) -> bool:
    return bool(run.report and run.report.passed)
