import pytest

from keepcoding.ecosystems.source import editor_for

EDITOR = editor_for("src/lib.rs")
TESTS = "#[cfg(test)]\nmod tests {\n#[test]\nfn a() { assert_eq!(f(), \"}\", '}'); } // }\n}"


def test_a_change_next_to_the_tests_is_not_a_change_of_them():
    new = f'fn f() {{ "#[test] fn b() {{}}" }}\n{TESTS.replace("// }", "")}\nfn g() {{}}'
    assert EDITOR.restore_inline_tests(f"fn f() {{}}\n{TESTS}", new) is None


def test_new_tests_are_removed_and_old_ones_come_back():
    new = "/// About b.\n#[test]\nfn b() {}\nfn f() { 1 }\n#[cfg(test)]\nmod more;\nfn g() { 2 }"
    assert EDITOR.restore_inline_tests(TESTS, new).strip() == f"fn f() {{ 1 }}\n\nfn g() {{ 2 }}\n{TESTS}"


@pytest.mark.parametrize("around", ["%s", "mod inner { %s }", "cfg_net! { %s }"])
@pytest.mark.parametrize(
    "edited", [TESTS.replace("f()", "g()"), TESTS.replace('"}"', '" }"'), f"#[cfg(any())]\n{TESTS}"]
)
def test_edited_tests_are_restored_where_they_were(around, edited):
    old, new = around % f"fn f() {{ 1 }}\n{TESTS}", around % f"fn f() {{ 2 }}\n{edited}"
    assert EDITOR.restore_inline_tests(old, new) == around % f"fn f() {{ 2 }}\n{TESTS}"


@pytest.mark.parametrize(
    "template",
    [
        "cfg_net! {\n/// ```\n/// %s();\n/// ```\npub fn f() {}\n}",
        "struct A {\n/** ```\n%s();\n``` */\na: u8,\n}",
        "mod inner {\n//! ```\n//! %s();\n//! ```\n}",
    ],
)
def test_examples_are_restored_in_macros_fields_and_modules(template):
    assert EDITOR.restore_examples(template % "old", template % "new") == template % "old"
