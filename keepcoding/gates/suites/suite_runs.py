"""Run test commands for the gates: on the candidate, on the code at `start`, and on trees in between."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.paths import is_build_output, is_inside
from keepcoding.domain.verdicts import CommandRun
from keepcoding.ecosystems.builds import builds_before, default_build, package_builds, setup_commands
from keepcoding.ecosystems.commands import SuiteCommand, recognise
from keepcoding.ecosystems.detection import test_files_in
from keepcoding.ecosystems.older_trees import adapt_command
from keepcoding.ecosystems.paths import is_source
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.ecosystems.reports import Report
from keepcoding.ecosystems.source import UnreadableSourceError, editor_for
from keepcoding.execution.ignored_files import IgnoredFiles, survey
from keepcoding.gates.context import GateContext
from keepcoding.gates.excerpts import complaints
from keepcoding.gates.suites.baseline_cache import AtStart, BaselineCache
from keepcoding.gates.suites.running import SuiteRun, run_with_report
from keepcoding.git.repository import Repository
from keepcoding.git.tree import Tree
from keepcoding.system.clock import timestamp

if TYPE_CHECKING:
    from keepcoding.semantic.impact import Impact

_NOT_FOUND = 127
_MIN_FILES_TO_LEARN_FROM = 5
_TRACING_SLOWDOWN = 3  # Tests may take twice as long while we learn from them.


class SuiteRuns:
    """All gates share one instance for each candidate, so that no command runs on it twice."""

    def __init__(self, context: GateContext) -> None:
        self.context = context
        self.finished: dict[str, SuiteRun] = {}  # the runs on the candidate, by command
        self.templates: dict[str, str] = {}  # for each derived command, the plan's command or template
        self._files: dict[str, Tree] = {}
        # The runs in clean checkouts, by tree, files left out, and the commands up to and including their own.
        self._in_checkouts: dict[tuple[str, tuple[str, ...], tuple[str, ...]], SuiteRun] = {}
        self._prepared: set[str] = set()  # the builds that have run in the candidate's checkout
        candidate = context.candidate
        self._started_ms = candidate.baseline.taken_ms
        self.new, self.old = self.files(candidate.tree), self.files(candidate.base_tree)
        # Look now, before any command has written to the work tree.
        self.ignored = survey(
            context.repo.root, [*candidate.baseline.ignored, *candidate.new_ignored], self._started_ms
        )
        sources = self.new.texts(filter(is_source, candidate.changed_files))
        self.fresh_ignored = [*self.ignored.fresh, *self.ignored.caches_named_in(sources.values())]

    @cached_property
    def acceptance(self) -> list[SuiteCommand]:
        return [recognise(text, self.new) for text in self.context.phase.acceptance_commands]

    @cached_property
    def may_share_a_process(self) -> bool:
        """Return whether one test file could affect the tests of another. With an unknown runner, it could."""
        tests = (command for command in self.acceptance if command.may_run_tests)
        return any(command.runner is None or not command.runner.isolates_files for command in tests)

    @cached_property
    def preparation(self) -> list[str]:
        """Return the acceptance commands that build what a later one tests."""
        last = max(
            (index for index, command in enumerate(self.acceptance) if command.may_run_tests), default=0
        )
        return [command.text for command in self.acceptance[:last] if command.purpose is Purpose.PREPARES]

    @cached_property
    def impact(self) -> "Impact":
        from keepcoding.semantic import api

        return api.impact_of_change(self.context.repo, self.old.tree, self.new.tree)

    @cached_property
    def _changed_by_the_job(self) -> set[str]:
        """Nothing need have built what an earlier phase changed."""
        history = self.context.history
        earlier = [history.checkpointed_blobs, *history.files_by_phase.values()]
        return set(self.context.candidate.changed_files).union(*earlier)

    def files(self, tree: str) -> Tree:
        return self._files.setdefault(tree, Tree(self.context.repo, tree))

    def tests_at_start(self, path: str) -> set[str]:
        """Return the own names of the tests that a file had. If it did not parse, all of its tests count as new."""
        try:
            return set(editor_for(path).list_tests(self.old.text(path)))
        except UnreadableSourceError:
            return set()

    def is_planned(self, text: str) -> bool:
        """Return whether the plan names this command. The others are our own guesses."""
        return text in (
            *self.templates,
            *self.context.contract.full_suite,
            *self.context.phase.acceptance_commands,
        )

    def adapt_command(self, text: str, older: Tree) -> str | None:
        """Return the command for a tree that lacks the phase's new tests, or None if it has nothing to run there."""
        command = adapt_command(text, self.new, older)
        if command and command != text and self.is_planned(text):
            self.templates[command] = self.templates.get(text, text)
        return command

    def on_candidate(self, text: str, purpose: str, *, thorough: bool = False) -> SuiteRun:
        if text not in self.finished:
            place = self._place_for(text)
            own = None if place is self.context.workspace.place else place
            execute = partial(self.context.run, text, purpose, own, template=self.templates.get(text))
            is_selected = purpose == "impacted-tests"
            learns = self._can_learn_from(text, is_selected)
            if learns and is_selected:
                usual_ms = self.context.phase.timeout_under(self.context.contract)
                execute = partial(execute, timeout_ms=_TRACING_SLOWDOWN * usual_ms)
            run = partial(
                run_with_report,
                text,
                self.new,
                self.context.executor.policy,
                execute,
                root=place.root,
                thorough=thorough,
            )
            self.finished[text] = self._run_and_learn(run, place) if learns else run()
            if own and self.is_planned(text):
                self.context.workspace.record_writes(text, own)
        return self.finished[text]

    def combined_report(self) -> Report:
        """Return the results of all runs on the candidate as one report."""
        return Report(result for run in self.finished.values() if run.report for result in run.report.results)

    def retry(self, text: str, purpose: str) -> SuiteRun:
        """Run a command on the candidate once more, without keeping the run as evidence."""
        place = self._place_for(text)
        run = self.run_in(place, self.new, text, purpose)
        if place is self.context.workspace.place:
            self.context.workspace.record_writes(text)
        return run

    def in_checkout(
        self, tree: str, texts: Sequence[str], purpose: str, without: Sequence[str] = ()
    ) -> list[SuiteRun]:
        """Run each command in a temporary checkout that has no ignored file written since `start`."""
        keys = [(tree, tuple(without), tuple(texts[: end + 1])) for end in range(len(texts))]
        if all(key in self._in_checkouts for key in keys):
            return [self._in_checkouts[key] for key in keys]
        made = self._run_in_new_checkout(tree, texts, purpose, without)
        for key, run in zip(keys, made, strict=True):
            if not (run.failed or run.run.stopped):  # A test that fails may be flaky.
                self._in_checkouts[key] = run
            if run.run.succeeded and run.report and not run.failed:
                self._in_checkouts[tree, tuple(without), key[2][-1:]] = run
        return made

    def pass_in_checkout(self, tree: str, text: str) -> SuiteRun | None:
        """Return the run in which a command has already passed on this tree, if there is one."""
        run = self._in_checkouts.get((tree, (), (text,)))
        return run if run and run.run.succeeded else None

    def _run_in_new_checkout(
        self, tree: str, texts: Sequence[str], purpose: str, without: Sequence[str]
    ) -> list[SuiteRun]:
        files, ignored = self.files(tree), self.context.workspace.ignored_files()
        with self.context.workspace.clean_checkout(tree, without) as place:
            run = partial(self.run_in, place, files, purpose=purpose)
            built = {text: run(text) for text in self.builds_for(files, ignored, texts)}
            runs = [built.get(text) or run(text) for text in texts]
        broken = next((build.run for build in built.values() if not build.run.succeeded), None)
        # A build that failed explains more than the tests that then could not start.
        return [SuiteRun(each.command, broken) if broken and _never_started(each) else each for each in runs]

    def at_start(self, text: str, purpose: str, tree: str | None = None) -> AtStart | None:
        """Return a command's result at `start`, or on `tree`. Return None if it had nothing to run there."""
        before = self.files(tree) if tree else self.old
        command = self.adapt_command(text, before)
        if command is None:
            return None
        # The time is in the key, since what is installed may differ from phase to phase.
        key = (before.tree, self._started_ms, command, self.preparation, self.context.executor.policy.digest)
        cache = BaselineCache(self.context.repo.state_dir, *key)
        if cached := cache.load():
            return cached
        self.context.report("Running the same tests on the code as it stood at the start")
        (run,) = self.in_checkout(before.tree, [command], purpose)
        at_start = AtStart(run.run.succeeded, run.report, list(complaints(run.run.output)))
        if run.run.stopped is None:
            cache.store(at_start)
        return at_start

    def _place_for(self, text: str) -> Repository:
        """Return where a command runs on the candidate. Only the plan's own may touch the user's files."""
        workspace = self.context.workspace
        place = workspace.place if self.is_planned(text) else workspace.safe_place
        command = recognise(text, self.new)
        needs_packages = command.may_run_tests and not self.preparation
        outdated = package_builds([command], self.new, self._changed_by_the_job) if needs_packages else []
        if outdated:  # The work tree may hold an old build of those packages, which is not ours to replace.
            place = workspace.own_checkout
        if place is not self.context.repo:
            builds = self.builds_for(self.new, self.ignored, [text])
            if place is workspace.place:  # The acceptance gate runs the phase's own builds there.
                builds = setup_commands(
                    self.acceptance, self.new, self.ignored.configured, self.ignored.needed
                )
            for build in (each for each in [*builds, *outdated] if each not in self._prepared):
                self._prepared.add(build)
                self.run_in(place, self.new, build, "acceptance")
        return place

    def run_in(
        self, place: Repository, files: Tree, text: str, purpose: str, *, thorough: bool = True, **job: int
    ) -> SuiteRun:
        execute = partial(
            self.context.run_in, place, files.tree, text, purpose, template=self.templates.get(text), **job
        )
        try:
            return run_with_report(
                text, files, self.context.executor.policy, execute, root=place.root, thorough=thorough
            )
        except (PrerequisiteError, RefusedError) as error:
            is_missing = error.code in ("missing-program", "missing-folder")
            if not is_missing and (error.code != "policy-denied" or self.is_planned(text)):
                raise
            # A test program may have failed to compile, or the policy may deny a command that we guessed.
            never_ran = CommandRun(
                command=text,
                purpose=purpose,
                exit_code=_NOT_FOUND,
                output=error.message,
                started_at=timestamp(),
                duration_ms=0,
            )
            return SuiteRun(recognise(text, files), never_ran)

    def builds_for(self, files: Tree, ignored: IgnoredFiles, texts: Sequence[str]) -> list[str]:
        """Return the commands that must run in a new checkout before these can."""
        full_suite = [recognise(text, files) for text in self.context.contract.full_suite]
        wanted = list(self.preparation)
        for text in texts:
            if text not in self.context.phase.acceptance_commands:
                wanted += builds_before(recognise(text, files), full_suite, self.preparation)
        builds = [command for text in wanted if (command := self.adapt_command(text, files))]
        commands = [recognise(text, files) for text in [*builds, *texts]]
        builds[:0] = setup_commands(commands, files, ignored.configured, ignored.needed)
        if builds:
            return list(dict.fromkeys(builds))
        builds = package_builds(commands, files, [*self._changed_by_the_job, *ignored.fresh])
        output = list(filter(is_build_output, ignored.fresh))
        for folder in sorted({folder for command in commands for folder in command.folders}):
            if any(is_inside(path, folder) for path in output) and (build := default_build(files, folder)):
                builds.append(build)
        return list(dict.fromkeys(builds))

    def _can_learn_from(self, text: str, is_selected: bool) -> bool:
        """Return whether to record which functions each test file executes.

        A whole suite makes the first record. The runs that we select keep it up to date, as they hold what it lacks.
        """
        from keepcoding.semantic import record

        launch = recognise(text, self.new).launch
        if launch is None or not launch.runner.is_traceable or launch.is_narrowed:
            return False
        is_whole = all(target.strip("./") in ("", "tests", "test") for target in launch.targets)
        if is_whole or text in self.context.contract.full_suite:
            return is_selected or not record.exists(self.context.repo)
        return is_selected and sum(map(launch.covers, test_files_in(self.new))) >= _MIN_FILES_TO_LEARN_FROM

    def _run_and_learn(self, run: partial[SuiteRun], place: Repository) -> SuiteRun:
        from keepcoding.semantic import api

        with api.learning(self.context.repo, self.new.tree, root=place.root) as tracing:
            return run(additions=tracing.environment, writable=[tracing.folder])


def _never_started(run: SuiteRun) -> bool:
    return not run.run.succeeded and not (run.report and run.report.passed)
