"""The paired evaluation. It runs any command that its configuration names, so only the operator may call it."""

from pathlib import Path

from pydantic import Field

from keepcoding.domain.errors import OperationalError, UsageError
from keepcoding.domain.model import Model
from keepcoding.evaluation.config import Config, load_config
from keepcoding.evaluation.records import HarnessFailure, Soundness
from keepcoding.evaluation.summary import Comparison, Headline
from keepcoding.operations.catalogue import Call, Caller, Reply, operation

MAX_JOBS = 64


class EvaluationInput(Model):
    config: str = Field(min_length=1, description="A configuration file, or the name of a built-in one.")
    task_ids: list[str] = Field(default_factory=list, description="Tasks to take instead of its `taskIds`.")


class EvaluationCheckInput(EvaluationInput):
    jobs: int = Field(default=1, ge=1, le=MAX_JOBS, description="How many tasks to check at once.")
    freeze: bool = Field(default=False, description="Write the lock file if every task is sound.")


class EvaluationRunInput(EvaluationInput):
    jobs: int = Field(default=1, ge=1, le=MAX_JOBS, description="How many pairs of runs to make at once.")
    repetitions: int | None = Field(default=None, ge=1, le=10, description="Instead of its `repetitions`.")
    output: str | None = Field(default=None, min_length=1, description="Instead of its `outputDirectory`.")
    run: bool = Field(default=False, description="Compare the baseline with its `run` arm.")
    agent_arguments: list[str] = Field(default_factory=list, description="Added to each arm's command.")


class ListedTask(Model):
    id: str
    category: str
    language: str
    title: str


class TaskListReply(Reply):
    tasks: list[ListedTask]


class CorpusCheckReply(Reply):
    passed: bool
    tasks: list[Soundness]
    lock_file: str | None

    @property
    def exit_code(self) -> int:
        return 0 if self.passed else 1


class CorpusRunReply(Reply):
    output_directory: str
    complete: bool
    new_runs: int
    isolation: str
    headline: Headline | None
    overall: Comparison | None
    harness_failures: list[HarnessFailure]
    warnings: list[str]

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else OperationalError.exit_code


@operation(caller=Caller.OPERATOR, read_only=True)
def evaluation_list(call: Call, request: EvaluationInput) -> TaskListReply:
    """List the tasks that a configuration can choose from."""
    from keepcoding.evaluation.corpus import load_corpus

    tasks = load_corpus(*_configuration(call, request)).select(request.task_ids)
    fields = set(ListedTask.model_fields)
    return TaskListReply(tasks=[ListedTask(**task.spec.model_dump(include=fields)) for task in tasks])


@operation(caller=Caller.OPERATOR)
def evaluation_check(call: Call, request: EvaluationCheckInput) -> CorpusCheckReply:
    """Try each verifier on its task's start, its solution and its wrong solution."""
    from keepcoding.evaluation.soundness import check_corpus

    config, folder = _configuration(call, request)
    tasks, lock_file = check_corpus(config, folder, request.jobs, call.report, freeze=request.freeze)
    passed = not any(task.problems for task in tasks)
    return CorpusCheckReply(
        passed=passed,
        tasks=tasks,
        lock_file=str(lock_file) if lock_file else None,
        next_step="" if passed else "Fix those tasks, or the toolchain that they need, and check again.",
    )


@operation(caller=Caller.OPERATOR)
def evaluation_run(call: Call, request: EvaluationRunInput) -> CorpusRunReply:
    """Run an agent on each task with and without Keep Coding, or resume doing so, and compare the two."""
    from keepcoding.evaluation.results import SUMMARY_MARKDOWN
    from keepcoding.evaluation.runner import evaluate

    config, folder = _configuration(call, request)
    config.repetitions = request.repetitions or config.repetitions
    if request.run:
        if config.run is None:
            raise UsageError("usage", "The configuration has no `run` arm.", "Add one, or leave out --run.")
        config.keep_coding = config.run
        config.output_directory = f"{config.output_directory.rstrip('/')}-run"
    for arm in (config.baseline, config.keep_coding):
        arm.command += request.agent_arguments
    if request.output:
        config.output_directory = str(call.directory.absolute() / request.output)
    evaluated = evaluate(config, folder, request.jobs, call.report)
    summary = evaluated.summary
    return CorpusRunReply(
        output_directory=str(evaluated.output),
        complete=summary.complete,
        new_runs=evaluated.new_runs,
        isolation=summary.isolation,
        headline=summary.headline,
        overall=summary.overall,
        harness_failures=summary.harness_failures,
        warnings=summary.warnings,
        next_step=f"Read {evaluated.output / SUMMARY_MARKDOWN}"
        if summary.complete
        else "Fix what stopped the harness, then run the same command again to make the missing runs.",
    )


def _configuration(call: Call, request: EvaluationInput) -> tuple[Config, Path]:
    config, folder = load_config(request.config, call.directory)
    config.task_ids = request.task_ids or config.task_ids
    return config, folder
