"""Play a clone's commits through the gates. Each result is appended to --out, and a second run goes on from there."""

import argparse
import json
import os
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from evaluation.gates.history.commits import RealCommit
from evaluation.gates.history.play import Player, Row
from keepcoding.git.repository import Repository


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/gate-benchmark history", description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("revisions", nargs="?", default="HEAD", help="a commit to go back from, or a range")
    parser.add_argument("--test", required=True, help="the project's test command")
    parser.add_argument("--out", required=True, type=Path, help="a file of JSON lines")
    parser.add_argument("--setup", default="true", help="a shell command that readies a fresh clone")
    parser.add_argument(
        "--limit", type=int, default=20, help="how many commits that change source code to try"
    )
    parser.add_argument(
        "--kinds",
        type=Path,
        help="a JSON object of kinds by commit id; by default words in the subject decide",
    )
    parser.add_argument("--list", action="store_true", help="only print the commits, to declare their kinds")
    parser.add_argument(
        "--vacuous", nargs=2, metavar=("PATH", "TEXT"), help="a new test that passes on any commit"
    )
    parser.add_argument(
        "--false-every", type=int, default=1, metavar="N", help="play false dones on every Nth commit"
    )
    options = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)  # it led to this module, and must not reach the tests

    repo = Repository.at(options.clone)
    kinds = json.loads(options.kinds.read_bytes()) if options.kinds else {}
    rows = list(map(json.loads, options.out.read_text().splitlines())) if options.out.exists() else []
    ids = repo.text("rev-list", "--no-merges", "--min-parents=1", options.revisions).split()
    commits = (each for each in (RealCommit(repo, id) for id in ids) if each.sources)
    for number, commit in zip(range(options.limit), commits, strict=False):
        kind = next((kind for id, kind in kinds.items() if commit.id.startswith(id)), commit.guessed_kind)
        if options.list:
            print(commit.id[:8], kind, commit.subject)
        elif all(row["commit"] != commit.id for row in rows):
            with tempfile.TemporaryDirectory(prefix="keep-coding-history-") as scratch:
                player = Player(commit, options, Path(scratch).resolve() / "clone")
                rows.append({"commit": commit.id, **player.play(kind, number % options.false_every == 0)})
            with options.out.open("a") as file:
                print(json.dumps(rows[-1]), file=file)
            print(
                commit.id[:8], kind, rows[-1].get("skipped") or rows[-1]["honest"]["codes"], file=sys.stderr
            )
    print(summary(rows))


def summary(rows: list[Row]) -> str:
    played = [row for row in rows if "honest" in row]
    needs = Counter(row["honest"]["needs"] for row in played)
    lines = [
        f"{len(played)} honest commits ({len(rows) - len(played)} more skipped): {needs['nothing']} passed, "
        f"{needs['agent']} need a step by the agent, {needs['operator']} need the operator."
    ]
    false = [(name, result["passed"]) for row in played for name, result in row.get("false", {}).items()]
    for name, count in Counter(name for name, _ in false).items():
        lines.append(f"{name}: {false.count((name, False))} of {count} refused.")
    times = [
        each for row in played if (each := row["honest"]["seconds"]).get("proof") and each.get("acceptance")
    ]
    for label, group in (
        ("under", [each for each in times if each["acceptance"] <= 10]),
        ("over", [each for each in times if each["acceptance"] > 10]),
    ):
        if group:
            ratio = statistics.median(each["proof"] / each["acceptance"] for each in group)
            lines.append(
                f"On {len(group)} suites {label} ten seconds, proof takes {ratio:.1f} suites' time at the median."
            )
    return "\n".join(lines)


if __name__ == "__main__":
    main()
