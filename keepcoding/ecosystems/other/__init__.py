"""The languages of which we know no more than the usual names of their files and programs."""

from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules


class Other(Ecosystem):
    name = "other"
    paths = PathRules(
        # The last four are not source code, but a program can load and run them all the same.
        other_suffixes="cs fs php swift lua exs dart pl sh bash bats pyc pyo pth so",
        test_code=(
            r"(^|/)(Tests|[^/]*\.\w*Tests?)/.*\.(swift|cs|fs|php)$"
            r"|(^|/)spec/.*\.lua$|_(spec|test)\.(exs|dart|lua)$|\.bats$"
        ),
        runner_settings=r"(^|/)phpunit[^/]*\.xml(\.dist)?$",
    )
    commands = CommandRules(interpreters="perl|php|lua", tests="bats|phpunit|pest|prove|busted")
