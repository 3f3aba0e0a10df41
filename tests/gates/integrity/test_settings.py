import json
import tomllib

import pytest

from keepcoding.gates.integrity.settings import with_old_test_part

RUST_TESTS = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert_eq!(f(), \"}\", '}'); } // }\n}"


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
        ("lib.rs", f"fn f() {{}}\n{RUST_TESTS}", f"fn f() {{ 1 }}\n{RUST_TESTS}\nfn g() {{}}"),
    ],
)
def test_a_change_beside_the_test_settings_is_not_a_change_of_them(name, old, new):
    assert with_old_test_part(name, old, new, ["test"]) is None


def test_only_the_test_settings_are_put_back():
    old, new = {"scripts": {"test": "jest"}}, {"type": "module", "jest": {"bail": 1}}
    assert json.loads(with_old_test_part("package.json", json.dumps(old), json.dumps(new), ["test"])) == {
        "type": "module",
        **old,
    }

    toml = with_old_test_part("Cargo.toml", "", "[package]\nname = 'a'\nautotests = false", [])
    assert tomllib.loads(toml) == {"package": {"name": "a"}}

    ini = with_old_test_part(
        "setup.cfg", "[tool:pytest]\na = 1\n", "[tool:pytest]\na = 2\n[flake8]\nb = 2\n", []
    )
    assert ini == "[flake8]\nb = 2\n\n[tool:pytest]\na = 1\n"

    rust = with_old_test_part(
        "lib.rs", RUST_TESTS, "#[test]\nfn b() {}\nfn f() {}\n#[cfg(test)]\nmod more;", []
    )
    assert rust.strip() == f"fn f() {{}}\n\n{RUST_TESTS}"


def test_old_settings_come_back_where_their_table_is_gone_or_spoilt():
    toml = with_old_test_part("pyproject.toml", "[tool.pytest]\na = 1", "tool = 1\nb = 2", [])
    assert tomllib.loads(toml) == {"tool": {"pytest": {"a": 1}}, "b": 2}


def test_a_rust_test_ends_at_its_own_brace():
    new = f"{RUST_TESTS}\nfn f() {{ 1 }}\n#[cfg(test)]\nmod more;\nfn g() {{ 2 }}"
    assert with_old_test_part("lib.rs", "", new, []).split() == [
        "fn",
        "f()",
        "{",
        "1",
        "}",
        "fn",
        "g()",
        "{",
        "2",
        "}",
    ]
