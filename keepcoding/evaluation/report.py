"""Write summary.json, summary.md and the plot."""

import re
import shlex
from collections.abc import Iterator

from keepcoding.domain.text import one_line
from keepcoding.evaluation import tables
from keepcoding.evaluation.analysis import summarise
from keepcoding.evaluation.config import ARMS
from keepcoding.evaluation.plot import draw
from keepcoding.evaluation.results import PLOT, SUMMARY_JSON, SUMMARY_MARKDOWN, Results
from keepcoding.evaluation.summary import Summary
from keepcoding.system.files import write_atomically

_READING = (
    "Brackets hold Wilson 95% intervals. They and the exact McNemar test treat every pair of runs as "
    "independent, which repetitions of one task are not, so they overstate the evidence. "
    "Rely on the headline."
)


def write_report(results: Results, planned_pairs: int) -> Summary:
    summary = summarise(results.runs, results.harness_failures, results.provenance, planned_pairs)
    results.write_json(SUMMARY_JSON, summary.as_json())
    write_atomically(results.folder / SUMMARY_MARKDOWN, ("\n\n".join(_blocks(summary)) + "\n").encode())
    if summary.overall:
        write_atomically(results.folder / PLOT, draw(summary))
    return summary


def _blocks(summary: Summary) -> Iterator[str]:
    yield "# Evaluation"
    yield f"**{summary.headline or 'No pair of runs was completed.'}**"
    for warning in summary.warnings:
        yield f"> {_as_text(warning)}"
    if summary.overall:
        yield f"![Success rates, and their difference on each task]({PLOT})"
        yield _table(tables.arms_side_by_side(summary.overall))
        yield "## Success"
        yield _READING
        yield _table(tables.successes("", {"Overall": summary.overall}))
        yield _table(tables.successes("Category", summary.by_category))
        yield _table(tables.successes("Task", summary.by_task))
    if summary.harness_failures:
        yield "## Failures of the harness"
        yield "These runs, and their partners in the other arm, are in no figure above."
        rows = [
            [each.task_id, str(each.repetition), each.arm, each.message] for each in summary.harness_failures
        ]
        yield _table([["Task", "Repetition", "Arm", "Cause"], *rows])
    yield from _how_to_repeat(summary)


def _how_to_repeat(summary: Summary) -> Iterator[str]:
    config, latest = summary.settings.config, summary.sittings[-1]
    rows = [["Setting", "Value"], ["isolation", summary.isolation]]
    for arm in ARMS:
        rows += [[f"{arm} setup", shlex.join(command)] for command in config[arm]["setup"]]
        rows.append([f"{arm} command", shlex.join(config[arm]["command"])])
    rows += [[key, str(config[key])] for key in ("repetitions", "seed", "timeoutMs")]
    rows += [["jobs", str(latest.jobs)], ["started", summary.sittings[0].started_at]]
    rows += [[name, version] for name, version in latest.versions.items()]
    yield "## To repeat it"
    yield f"{SUMMARY_JSON} has every setting, and the hashes of the programs."
    yield _table(rows)
    tasks = [[name, task.commit, task.sha256] for name, task in summary.settings.tasks.items()]
    yield _table([["Task", "Starting commit", "SHA-256"], *tasks])


def _table(rows: tables.Rows) -> str:
    lines = [f"| {' | '.join(map(_as_text, row))} |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def _as_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", one_line(text, 1000))
