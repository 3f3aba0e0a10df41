import json

from keepcoding.ecosystems.commands import recognise, unwrapped


def test_launchers_are_seen_through():
    for command, expected in {
        "A=1 B=2 pytest -q": "pytest -q",
        "$(PYTHON) -W error -m pytest": "pytest",
        "uv --quiet --offline --frozen run --with a --group b pytest": "pytest",
        "coverage run --source shop --rcfile a -m pytest": "pytest",
        "nice -n 3 env -u A timeout 5 bundle exec rspec": "rspec",
        "timeout -s KILL -k 5 60 env -i -C web A=1 pytest": "pytest",
        "conda run -n shop --no-capture-output python -m pytest": "pytest",
        "mise exec python@3.12 node -- pytest": "pytest",
        "poetry -C backend run pytest": "pytest",
        "pdm run -p backend pytest": "pytest",
        "hatch -e test run pytest": "pytest",
        "nyc --reporter lcov mocha": "mocha",
        "node node_modules/mocha/bin/mocha.js -b": "mocha -b",
        "node --import tsx node_modules/vitest/vitest.mjs run": "vitest run",
    }.items():
        assert unwrapped(command.split()) == expected.split()


def test_other_programs_are_not():
    for command in (
        "python check.py -m fast",
        "python check.py",
        "ruby -m a",
        "node",
        "node tools/jest.js",
        "node node_modules/a/ava.js",
        "cat node_modules/jest",
        "uv sync",
        "env",
        "command -v pytest",
        "xargs pytest",
    ):
        assert unwrapped(command.split()) == command.split()


def test_thousands_of_words_are_read_in_a_few_passes(tree):
    assert unwrapped(["env", *["A=1", "B=2"] * 5000, "uv", "run", *["-q"] * 5000, "pytest"]) == ["pytest"]
    assert recognise("env " * 49 + "pytest", tree({})).runner.name == "pytest"
    assert recognise("env " * 5000 + "pytest", tree({})).purpose.name == "EXERCISES"


def test_the_script_of_an_interpreter_is_found(tree):
    files = tree({})
    for command, expected in {
        "python -W error ./tools/check.py a.txt": "tools/check.py",
        "./check.py": "check.py",
        "node a.js --check": "a.js",
        "node --check a.js": None,
        "python -c print(1.0)": None,
        "python": None,
        "./check": None,
        "cat check.py": None,
    }.items():
        assert next((each.file for each in recognise(command, files).scripts), None) == expected, command


def package(name, needs=(), test="node --test"):
    return json.dumps({"name": name, "dependencies": dict.fromkeys(needs, "*"), "scripts": {"test": test}})


WORKSPACE = {
    "package.json": '{"workspaces": {"packages": ["p/*", "!p/old"]}, "scripts": {"test": "pnpm -r test"}}',
    "p/core/package.json": package("@x/core"),
    "p/web/package.json": package("web", ["@x/core"], "vitest run"),
    "p/old/package.json": package("old"),
}


def test_a_workspace_command_is_followed_into_the_packages_that_it_selects(tree):
    files = tree(WORKSPACE)
    for folders, commands in {
        "p/core": [
            "npm test -w @x/core",
            "npm run test --workspace=p/core",
            "pnpm --filter core test",
            "pnpm -F ./p/core run test",
            "pnpm --filter '!web' test",
            "pnpm --filter web^... test",
            "pnpm -C p/core test",
            "yarn workspace @x/core test",
            "npx turbo run test --filter=@x/core",
            "nx run core:test",
            "yarn nx test core",
            "yarn workspaces foreach -A --exclude root --exclude web run test",
            "nx run-many -t test --exclude=web,old",
            "lerna run test --ignore 'w*'",
        ],
        "p/web": ["pnpm --filter web exec vitest run", "cd p/web && turbo test"],
        "p/core p/web": [
            "npm test",
            "npm test --workspaces --if-present",
            "pnpm --filter ...@x/core test",
            "yarn workspaces foreach -A run test",
            "pnpm turbo run build test",
            "nx run-many -t test",
            "lerna run test",
        ],
        "": [
            "nx affected -t test",
            "nx run-many -t test --exclude tag:slow",
            "pnpm --filter '...[main]' test",
        ],
    }.items():
        for command in commands:
            found = recognise(command, files)
            assert (found.runs_tests, found.defined) == (True, True), command
            assert [launch.folder for launch in found.launches] == folders.split(), command
    assert not recognise("pnpm --filter cor test", files).defined
    assert recognise("pnpm --filter web test -t a", files).launch.is_narrowed
    assert recognise("pnpm -r install", files).purpose.name == "INSTALLS"


def test_nx_runs_the_runner_that_a_package_has_settings_for_unless_it_defines_the_target(tree):
    files = {"package.json": '{"workspaces": ["p/*"]}', "p/c/project.json": '{"targets": {"test": {}}}'}
    for folder, settings in {"a": "jest.config.ts", "b": "vite.config.mts", "c": "jest.config.js"}.items():
        files |= {f"p/{folder}/package.json": "{}", f"p/{folder}/{settings}": ""}
    launches = recognise("nx run-many -t test", tree(files)).launches
    assert [(each.folder, each.runner.name) for each in launches] == [("p/a", "jest"), ("p/b", "vitest")]


def test_hatch_test_keeps_its_own_options_and_its_default_arguments(tree, ask):
    command = recognise("hatch test -c -py 3.12", tree({}))
    assert command.covers("tests/test_a.py")
    assert not command.covers("examples/test_a.py")
    assert command.launch.command_for_tests(["a.py"]) == "hatch test -q -py 3.12 a.py"
    arguments, variables = ask("hatch")
    assert not arguments
    assert "--junitxml" in variables["PYTEST_ADDOPTS"]


def test_a_runner_behind_a_script_is_started_again_in_the_same_environment(tree):
    files = tree(
        {
            "api/justfile": 'flags := "-x"\nalias t := test\nbuild:\n  echo\n\n'
            "test *args: build\n  @pytest {{flags}} {{ args }}\n",
            "api/Makefile": "test: ; pytest\n",
            "pyproject.toml": '[tool.hatch.envs.ci.scripts]\ncov = "base --cov"\nbase = "pytest {args:tests}"\n'
            '[tool.pdm.scripts]\ncheck = {cmd = "pytest tests"}\n',
        }
    )
    for command, expected in {
        "just api/test tests": "cd api && pytest -q a.py",
        "just api/t": "cd api && pytest -q a.py",
        "cd api && conda run -n a just test": "cd api && conda run -n a pytest -q a.py",
        "uv run --directory api make test": "uv run --directory api pytest -q a.py",
        "hatch run ci:cov": "hatch -e ci run pytest -q a.py",
        "hatch run ci:pytest": "hatch -e ci run pytest -q a.py",
        "pdm check": "pdm run pytest -q a.py",
        "bash -euo pipefail -c '(cd api; timeout 9 pytest)'": "cd api && timeout 9 pytest -q a.py",
    }.items():
        launch = recognise(command, files).launch
        assert launch.command_for_tests([f"{launch.folder}/a.py".lstrip("/")]) == expected, command
    assert recognise("just api/test tests", files).launch.arguments == ["-x", "tests"]
    assert recognise("just api/test", files).launch.command_for_tests(["web/a.py"]) is None
