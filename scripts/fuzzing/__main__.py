"""Fuzz our parsers with atheris, and the HTTP APIs with schemathesis. Exits 1 if anything is found."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from scripts.fuzzing import servers
from scripts.fuzzing.target import CHECKOUT, all_targets

_FOLDER = CHECKOUT / ".tools" / "fuzz"
_SHARES_OF_THE_TIME = {"coverage": 0.7, "growth": 0.3}


def fuzz_parser(name: str, folder: Path, seconds: float) -> int:
    """Returns the number of executions. The corpus stays, so each run goes on from the last."""
    (folder / "corpus").mkdir(exist_ok=True)
    path, executions = f"{all_targets()[name].check.__module__}.{name}", 0
    for kind, share in _SHARES_OF_THE_TIME.items():
        arguments = map(str, (kind, path, folder, seconds * share))
        command = [sys.executable, "-m", "scripts.fuzzing.search", *arguments]
        finished = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if finished.returncode == 0:
            executions += int(finished.stdout.split()[-1])
        else:
            report = f"The search by {kind} died\n\n{finished.stderr[-4000:]}"
            (folder / "findings" / f"{kind}.txt").write_text(report)
    return executions


def main() -> int:
    described = {name: each.check.__doc__ for name, each in all_targets().items()}
    described |= {name: server.__doc__ for name, server in servers.SERVERS.items()}
    parser = argparse.ArgumentParser(prog="scripts/fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="by default, all")
    parser.add_argument("--seconds", type=float, default=30, help="for each target (default: 30)")
    parser.add_argument("--list", action="store_true", help="say what each target checks")
    asked = parser.parse_args()
    if unknown := [name for name in asked.targets if name not in described]:
        parser.error(f"there is no target named {unknown[0]}; --list shows them")
    if asked.list:
        print(*(f"{name:18} {promise}" for name, promise in described.items()), sep="\n")
        return 0

    is_clean = True
    for name in asked.targets or described:
        folder = _FOLDER / name
        shutil.rmtree(folder / "findings", ignore_errors=True)
        (folder / "findings").mkdir(parents=True)
        executions = (servers.fuzz if name in servers.SERVERS else fuzz_parser)(name, folder, asked.seconds)
        reports = sorted((folder / "findings").glob("*.txt"))
        print(f"{name:18} {executions:>9,} executions, {len(reports)} found", flush=True)
        for report in reports:
            print(f"  {report.read_text().splitlines()[0]}: {report.relative_to(CHECKOUT)}", flush=True)
        is_clean = is_clean and not reports
    return 0 if is_clean else 1


sys.exit(main())
