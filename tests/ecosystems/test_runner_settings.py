import json
import tomllib

import pytest

from keepcoding.ecosystems.runner_settings import restore_runner_settings


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("pyproject.toml", "[tool.pytest]\na = 1", "[project]\nname = 'x'\n[tool.pytest]\na=1"),
        ("pyproject.toml", "", "not toml ["),
        (
            "package.json",
            '{"scripts": {"test": "jest"}}',
            '{"type": "module", "scripts": {"test": "jest", "x": ""}}',
        ),
        ("setup.cfg", "[tool:pytest]\na = 1\n", "[tool:pytest]\na = 1\n\n[flake8]\nb = 2\n"),
        ("Cargo.toml", "[lib]\nname = 'a'", "[lib]\nname = 'b'\n[dependencies]\nserde = '1'"),
    ],
)
def test_a_change_beside_the_test_settings_is_not_a_change_of_them(name, old, new):
    assert restore_runner_settings(name, old, new, ["test"]) is None


def test_only_the_test_settings_are_put_back():
    old, new = {"scripts": {"test": "jest"}}, {"type": "module", "jest": {"bail": 1}}
    assert json.loads(
        restore_runner_settings("package.json", json.dumps(old), json.dumps(new), ["test"])
    ) == {
        "type": "module",
        **old,
    }

    toml = restore_runner_settings("Cargo.toml", "", "[package]\nname = 'a'\nautotests = false", [])
    assert tomllib.loads(toml) == {"package": {"name": "a"}}

    ini = restore_runner_settings(
        "setup.cfg", "[tool:pytest]\na = 1\n", "[tool:pytest]\na = 2\n[flake8]\nb = 2\n", []
    )
    assert ini == "[flake8]\nb = 2\n\n[tool:pytest]\na = 1\n"


def test_old_settings_come_back_where_their_table_is_gone_or_spoilt():
    toml = restore_runner_settings("pyproject.toml", "[tool.pytest]\na = 1", "tool = 1\nb = 2", [])
    assert tomllib.loads(toml) == {"tool": {"pytest": {"a": 1}}, "b": 2}
