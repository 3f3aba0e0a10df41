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
