import json

from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.javascript.packages import parse_package, scripts_in
from keepcoding.ecosystems.scripts import Script

PACKAGE = {
    "scripts": {"pretest": "before", "test": "jest", "posttest": "after", "unit": "vitest", "add": "a"}
}
MAKEFILE = b"""\
export TOOL := $(BASE) -q
BASE ?= pytest
.PHONY: second
first: second third second
\t@-one

# a comment
\t+$(MAKE) other $(UNKNOWN)
second third: ; $(TOOL) \\
  tests
third: first
\tthree
"""
FILES = {
    "package.json": json.dumps(PACKAGE),
    "web/package.json": '{"scripts": {"test": "mocha"}}',
    "Makefile": MAKEFILE,
    "other.mk": "test: ; other\n",
    "web/GNUmakefile": "include rules.mk\n",
    "web/Makefile": "test: ; hidden\n",
    "empty/a.c": "",
    "run": "#!/usr/bin/env bash\nwork\n",
    "tool": "#!/usr/bin/python\n",
    "web/ci.sh": "work\n",
}


def found(command, files):
    """The file and the commands of the script; the commands are None where it is not defined."""
    script = next(iter(recognise(command, files).scripts), None)
    return script and (script.file, script.text and [" ".join(each.words) for each in script.commands()])


def test_a_package_script_runs_between_its_hooks_with_what_is_passed_on(tree):
    files = tree(FILES)
    for command, expected in {
        "npm test --silent a -- -t b": ("package.json", ["before", "jest a -t b", "after"]),
        "npm run-script unit": ("package.json", ["vitest"]),
        "pnpm unit": ("package.json", ["vitest"]),
        "yarn -s unit --testNamePattern=a": ("package.json", ["vitest --testNamePattern=a"]),
        "pnpm run unit -t a --dir web": ("package.json", ["vitest -t a --dir web"]),
        "bun run unit": ("package.json", ["vitest"]),
        "yarn --cwd=web test": ("web/package.json", ["mocha"]),
        "yarn --cwd empty test": ("empty/package.json", None),
        "npm run missing": ("package.json", None),
        "npm run": ("package.json", None),
        "npm add": None,
        "yarn install": None,
        "bun test": None,
    }.items():
        assert found(command, files) == expected, command


def test_a_make_target_runs_after_its_prerequisites(tree):
    files = tree(FILES)
    first = ["pytest -q tests", "three", "pytest -q tests", "one", "make other $(UNKNOWN)"]
    for command, expected in {
        "make -j 4 A=1": ("Makefile", first),
        "gmake second missing": ("Makefile", ["pytest -q tests"]),
        "make -f other.mk test": ("other.mk", ["other"]),
        "make missing": ("Makefile", None),
        "make -C web test": ("web/GNUmakefile", ""),
        "make -C empty": ("", None),
        "make -C generated": ("", ""),
        "make -f": ("Makefile", first),
    }.items():
        assert found(command, files) == expected, command


def test_a_shell_script_is_known_by_its_shell_its_name_or_its_first_line(tree):
    files = tree(FILES)
    for command, expected in {
        "bash -ec work": ("", ["work"]),
        "bash -e run now": ("run", ["work"]),
        "./run -c now": ("run", ["work"]),
        "web/ci.sh": ("web/ci.sh", ["work"]),
        "./gone.sh": ("gone.sh", None),
        "sh -c": ("", None),
        "./tool": None,
        "run": None,
    }.items():
        assert found(command, files) == expected, command
    assert recognise("sh -c 'cd web; sh ../run'", files).scripts[1].file == "run"


def test_a_script_is_split_into_its_commands():
    text = "a 'b c' && d=1/2 \\\n e;; f | g > log # it's h\nT=(x y)\n\n(i) &"
    assert [each.words for each in Script("", "", text).commands()] == [
        ["a", "b c"],
        ["d=1/2", "e"],
        ["f"],
        ["g"],
        ["T=(x y)"],
        ["i"],
    ]


def test_a_malformed_package_has_no_scripts():
    for text in ("{", "[]", '{"scripts": []}', "[" * 100_000):
        assert scripts_in(parse_package(text)) == {}
