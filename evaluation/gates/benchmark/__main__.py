"""Run the gate benchmark. It exits 1 if a case is judged wrongly and is not marked as a known gap."""

import argparse
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor

from evaluation.gates.benchmark.cases import load_projects
from evaluation.gates.benchmark.play import Outcome, play_in_scratch
from evaluation.gates.benchmark.report import as_markdown


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/gate-benchmark", description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="play only the cases whose PROJECT/NAME contains one of these"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="cases to play at once")
    parser.add_argument("--replies", action="store_true", help="also print each case's findings")
    options = parser.parse_args()
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")

    chosen = []
    for project in load_projects():
        if project.missing_programs:
            print(
                f"Leaving out {project.name}: it needs {', '.join(project.missing_programs)}.",
                file=sys.stderr,
            )
            continue
        words = options.words or [""]
        chosen += [
            (project, case)
            for case in project.cases
            if any(word in f"{project.name}/{case.name}" for word in words)
        ]

    outcomes = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(play_in_scratch, chosen):
            outcomes.append(outcome)
            _show_progress(outcome, with_reply=options.replies)
    print(as_markdown(outcomes))
    return int(any(not each.right and not each.case.known_gap for each in outcomes))


def _show_progress(outcome: Outcome, *, with_reply: bool) -> None:
    verdict = ", ".join(outcome.reasons) if outcome.refused else "passed"
    print(
        f"{'ok   ' if outcome.right else 'WRONG'} {outcome.project}/{outcome.case.name}: {verdict}",
        file=sys.stderr,
    )
    if with_reply or not (outcome.right or outcome.case.known_gap):
        findings = [finding for gate in outcome.reply.get("gates", ()) for finding in gate["findings"]]
        print(json.dumps(findings or outcome.reply, indent=1), file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
