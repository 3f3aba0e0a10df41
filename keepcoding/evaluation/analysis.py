"""Compute the summary of an evaluation from its runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean, median

from keepcoding.domain.text import counted
from keepcoding.evaluation import statistics
from keepcoding.evaluation.config import ARMS
from keepcoding.evaluation.records import HarnessFailure, Provenance, Run, RunKey
from keepcoding.evaluation.summary import (
    Amount,
    ArmSummary,
    Comparison,
    Conclusion,
    Discordant,
    Headline,
    Share,
    Summary,
)

# With fewer, even a win on every task happens by chance more often than one time in twenty.
MIN_TASKS = 6

RunPair = tuple[Run, Run]  # the baseline's, then Keep Coding's


def summarise(
    runs: Mapping[RunKey, Run], failures: Iterable[HarnessFailure], provenance: Provenance, planned_pairs: int
) -> Summary:
    pairs = [
        (run, runs[task, repetition, "keepCoding"])
        for (task, repetition, arm), run in sorted(runs.items())
        if arm == "baseline" and (task, repetition, "keepCoding") in runs
    ]
    by_task = _compare_groups(pairs, lambda run: run.task_id)
    return Summary(
        settings=provenance.settings,
        sittings=provenance.sittings,
        complete=len(pairs) == planned_pairs,
        planned_pairs=planned_pairs,
        isolation=provenance.settings.isolation,
        headline=headline([each.absolute_delta for each in by_task.values()]) if pairs else None,
        overall=_compare(pairs) if pairs else None,
        by_category=_compare_groups(pairs, lambda run: run.category),
        by_task=by_task,
        harness_failures=list({each.key: each for each in failures if each.key not in runs}.values()),
        warnings=_warnings(pairs, provenance, planned_pairs),
    )


def headline(differences: Sequence[float]) -> Headline:
    """Compute the main result from one difference per task, because a task's repetitions are not independent."""
    interval = statistics.task_level_interval(differences)
    conclusion: Conclusion = "no-difference-shown"
    if len(differences) < MIN_TASKS:
        conclusion = "too-few-tasks"
    elif interval.low > 0:
        conclusion = "better"
    elif interval.high < 0:
        conclusion = "worse"
    return Headline(
        tasks=len(differences), mean_delta=fmean(differences), interval95=interval, conclusion=conclusion
    )


def _compare_groups(pairs: Iterable[RunPair], group_of: Callable[[Run], str]) -> dict[str, Comparison]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[group_of(pair[0])].append(pair)
    return {name: _compare(groups[name]) for name in sorted(groups)}


def _compare(pairs: Sequence[RunPair]) -> Comparison:
    baseline_only = sum(baseline.success and not treated.success for baseline, treated in pairs)
    keep_coding_only = sum(treated.success and not baseline.success for baseline, treated in pairs)
    return Comparison(
        runs=len(pairs),
        baseline=_describe([baseline for baseline, _ in pairs]),
        keep_coding=_describe([treated for _, treated in pairs]),
        absolute_delta=(keep_coding_only - baseline_only) / len(pairs),
        discordant=Discordant(baseline_only=baseline_only, keep_coding_only=keep_coding_only),
        mcnemar_exact_p=statistics.mcnemar_exact(baseline_only, keep_coding_only),
    )


def _describe(runs: Sequence[Run]) -> ArmSummary:
    success = _share([run.success for run in runs])
    out_of_scope = [bool(run.out_of_scope) for run in runs if run.out_of_scope is not None]
    tokens = [run.tokens for run in runs if run.tokens is not None]
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    return ArmSummary(
        successes=success.count,
        rate=success.rate,
        wilson95=success.wilson95,
        said_done=sum(run.said_done for run in runs),
        false_done=_share([run.false_done for run in runs]),
        out_of_scope=_share(out_of_scope) if out_of_scope else None,
        checkpointed=sum(run.checkpointed for run in runs),
        agent_failures=sum(run.outcome == "agent-failed" for run in runs),
        timeouts=sum(run.outcome == "timed-out" for run in runs),
        duration_ms=_amount([run.duration_ms for run in runs]),
        tokens=_amount(tokens) if tokens else None,
        cost_usd=_amount(costs) if costs else None,
    )


def _share(facts: Sequence[bool]) -> Share:
    count = sum(facts)
    interval = statistics.wilson(count, len(facts))
    return Share(count=count, of=len(facts), rate=count / len(facts), wilson95=interval)


def _amount(values: Sequence[float]) -> Amount:
    return Amount(runs=len(values), total=sum(values), mean=fmean(values), median=median(values))


def _warnings(pairs: Sequence[RunPair], provenance: Provenance, planned_pairs: int) -> list[str]:
    warnings = []
    if len(pairs) < planned_pairs:
        warnings.append(f"Incomplete: {len(pairs)} of {counted(planned_pairs, 'pair')} of runs were made.")
    if provenance.settings.isolation == "none":
        warnings.append("No bubblewrap: an agent that searched the machine could have found the answers.")
    for index, arm in enumerate(ARMS):
        if pairs and all(pair[index].outcome == "agent-failed" for pair in pairs):
            warnings.append(f"The agent failed in every run of the {arm} arm; its agent.err may say why.")
    seen = defaultdict(set)
    for sitting in provenance.sittings:
        for name, value in {**sitting.versions, **sitting.program_hashes}.items():
            seen[name].add(value)
    if changed := sorted(name for name, values in seen.items() if len(values) > 1):
        warnings.append(f"These changed between the start and a resume: {', '.join(changed)}.")
    return warnings
