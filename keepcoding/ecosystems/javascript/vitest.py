"""vitest writes its JSON report in jest's form."""

from keepcoding.ecosystems.javascript.jest import Jest


class Vitest(Jest):
    name = "vitest"
    start = ("run",)
    narrowing = ("-t", "--testNamePattern", "--project", "--exclude", "--dir", "--shard", "--changed")
    setup = ("-c", "--config", "-r", "--root", "--environment", "--globals")
    valued = (*narrowing[:6], *setup[:5], "--reporter", "--pool", "--testTimeout")
    idle = ("--version", "-v", "--help", "-h")

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program == "vitest" and words[:1] not in (["list"], ["bench"], ["init"]) else None

    def options(self, report: str, thorough: bool) -> list[str]:
        reporters = ["--reporter=default", "--reporter=json", f"--outputFile.json={report}"]
        return [*reporters, *(["--bail=0"] if thorough else [])]

    def covers(self, arguments: list[str], test: str) -> bool:
        return super().covers(arguments[1:] if arguments[:1] == ["run"] else arguments, test)
