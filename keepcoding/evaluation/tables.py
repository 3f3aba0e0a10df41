"""The figures of a summary as rows of text, for the terminal and for Markdown alike."""

from collections.abc import Callable, Mapping

from keepcoding.evaluation.config import ARMS
from keepcoding.evaluation.summary import ARM_TITLES, Amount, ArmSummary, Comparison, points

Rows = list[list[str]]


def arms_side_by_side(comparison: Comparison) -> Rows:
    def median(amount: Amount | None, show: Callable[[float], str]) -> str:
        if amount is None:
            return "not reported"
        return show(amount.median) + ("" if amount.runs == comparison.runs else f" (of {amount.runs} runs)")

    measures: dict[str, Callable[[ArmSummary], object]] = {
        'False "done"': lambda arm: arm.false_done,
        "Edited out of scope": lambda arm: arm.out_of_scope or "no scope stated",
        "Passed a checkpoint": lambda arm: arm.checkpointed,
        "Agent exited with an error": lambda arm: arm.agent_failures,
        "Timed out": lambda arm: arm.timeouts,
        "Median time": lambda arm: median(arm.duration_ms, lambda ms: f"{ms / 1000:,.1f} s"),
        "Median tokens": lambda arm: median(arm.tokens, "{:,.0f}".format),
        "Median cost": lambda arm: median(arm.cost_usd, "${:,.2f}".format),
    }
    return [
        ["", *ARM_TITLES.values()],
        ["Success", *(str(comparison.success(arm)) for arm in ARMS)],
        *([name, *(str(measure(comparison.arm(arm))) for arm in ARMS)] for name, measure in measures.items()),
    ]


def successes(heading: str, comparisons: Mapping[str, Comparison]) -> Rows:
    header = [heading, *ARM_TITLES.values(), "Points", "Only baseline", "Only Keep Coding", "McNemar p"]
    return [
        header,
        *(
            [
                name,
                *(str(each.success(arm)) for arm in ARMS),
                points(each.absolute_delta),
                str(each.discordant.baseline_only),
                str(each.discordant.keep_coding_only),
                f"{each.mcnemar_exact_p:.3g}",
            ]
            for name, each in comparisons.items()
        ),
    ]
