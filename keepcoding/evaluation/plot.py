"""Plot the summary of an evaluation."""

import io
import textwrap
import warnings

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from keepcoding.domain.text import one_line
from keepcoding.evaluation.config import ARMS
from keepcoding.evaluation.summary import ARM_TITLES, Summary

_COLOURS = {"baseline": "#7f7f7f", "keepCoding": "#0072b2"}
_MAX_ROWS = 60


def draw(summary: Summary) -> bytes:
    rows = min(max(len(summary.by_task), len(summary.by_category) + 1), _MAX_ROWS)
    figure = Figure(figsize=(11, 2.6 + 0.22 * rows), dpi=110, layout="constrained")
    rates, differences = figure.subplots(1, 2)
    _draw_rates(rates, summary)
    _draw_differences(differences, summary)
    figure.suptitle(textwrap.fill(str(summary.headline), 130), fontsize=10)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a category may be named in any script
        figure.savefig(image, format="png")
    return image.getvalue()


def _draw_rates(axes: Axes, summary: Summary) -> None:
    groups = [("Overall", summary.overall), *summary.by_category.items()][:_MAX_ROWS]
    for arm, shift in zip(ARMS, (-0.12, 0.12), strict=True):
        shares = [comparison.success(arm) for _, comparison in groups if comparison]
        heights = [row + shift for row in range(len(shares))]
        lows, highs = [each.wilson95.low for each in shares], [each.wilson95.high for each in shares]
        axes.hlines(heights, lows, highs, color=_COLOURS[arm])
        axes.plot([each.rate for each in shares], heights, "o", color=_COLOURS[arm], label=ARM_TITLES[arm])
    axes.set(xlim=(-0.03, 1.03), xlabel="Success rate, with its Wilson 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    _name_rows(axes, [name for name, _ in groups])


def _draw_differences(axes: Axes, summary: Summary) -> None:
    tasks = sorted(summary.by_task, key=lambda task: -summary.by_task[task].absolute_delta)
    deltas = [summary.by_task[task].absolute_delta * 100 for task in tasks]
    axes.plot(deltas, range(len(tasks)), "o", color="black", markersize=4)
    axes.axvline(0, color="black", linewidth=0.6)
    if summary.headline:
        interval, colour = summary.headline.interval95, _COLOURS["keepCoding"]
        axes.axvline(summary.headline.mean_delta * 100, color=colour, label="Mean over tasks")
        axes.axvspan(
            interval.low * 100, interval.high * 100, color=colour, alpha=0.15, label="Its 95% interval"
        )
    axes.set(xlim=(-106, 106), xlabel="Keep Coding minus baseline, in points")
    _name_rows(axes, tasks)


def _name_rows(axes: Axes, names: list[str]) -> None:
    shown = [one_line(name, 32) for name in names] if len(names) <= _MAX_ROWS else []
    axes.set_yticks(range(len(shown)), shown, fontsize=8, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)
