"""vitest writes its JSON report in jest's form."""

from pathlib import Path

from keepcoding.ecosystems.javascript.jest import Jest


class Vitest(Jest):
    name = "vitest"
    stop_early_options = ("--bail=1",)
    default_arguments = ("run",)
    filter_options = "-t= --testNamePattern= --project= --exclude= --dir= --shard= --changed"
    setup_options = "-c= --config= -r= --root= --environment= --globals"
    no_run_options = "--version -v --help -h"
    other_options = "--reporter= --pool= --testTimeout="

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words if words[:1] not in (["list"], ["bench"], ["init"]) else None

    def reporter_arguments(self, report: Path) -> list[str]:
        return ["--reporter=default", "--reporter=json", f"--outputFile.json={report}"]
