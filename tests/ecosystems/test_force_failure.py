import pytest

from keepcoding.ecosystems.source import editor_for


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "test_a.py",
            "@pytest.mark.slow\nasync def test_a(): ...\n@patch('a')\n@raises(AssertionError)\ndef test_b(): ...",
        ),
        (
            "a.test.js",
            "it('test_a', async (t) => {});\nit.fails('b', () => {});\ntest('c', () => {});\ntest('c', () => f());",
        ),
        ("a.rs", "#[test]\nfn test_a() {}\n#[test]\n#[should_panic]\nfn b() { panic!() }"),
    ],
)
def test_only_tests_that_surely_fail_are_counted(path, text):
    failing = editor_for(path).fail_each_test(text)
    assert failing.names == {"test_a"}
    assert "made to fail" in failing.text


def test_a_go_test_fails_through_its_own_parameter():
    assert "{ tt.Fatal(" in editor_for("a_test.go").fail_each_test("func TestA(tt *testing.T) {}").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "int main() { if (a) return 1; /* } */ return 0; }",
            "int main() { if (a) return 1; /* } */ return 1; return 0; }",
        ),
        ("int main(void) { { assert(a); } }", "int main(void) { { assert(a); } assert(0); }"),
        (
            "int main() { if (a) { return 2; } else exit(3); exit(0); }",
            "int main() { if (a) { return 2; } else exit(3); return 1; exit(0); }",
        ),
        ("TEST(Cart, Adds) {}", None),
    ],
)
def test_a_c_program_fails_after_all_of_its_checks(text, expected):
    assert editor_for("test.c").fail_program(text) == expected


def test_a_script_that_ends_itself_is_left_alone():
    assert editor_for("check.py").fail_program("sys.exit(main())") is None
    assert editor_for("check.py").fail_program("check()").startswith("check()\nraise AssertionError")


def test_a_test_fails_before_its_own_body_which_stays():
    failing = editor_for("test_a.py").fail_each_test("def test_a():\n    return")
    assert (
        failing.text == 'def test_a():\n    raise AssertionError("made to fail by Keep Coding")\n    return'
    )
    assert (
        editor_for("a.js")
        .fail_each_test("it('a', () => { f(); });")
        .text.startswith("it('a', () => { throw new")
    )


def test_a_file_with_no_tests_in_its_language_is_left_alone():
    for path in ("test_a.c", "a.txt"):
        assert editor_for(path).fail_each_test("def test_a(") == ("def test_a(", set())
    assert editor_for("a_test.go").fail_program("") is None


def test_each_test_of_a_cpp_framework_is_made_to_fail_in_its_own_way():
    google = editor_for("a.cc").fail_each_test(
        "#include <gtest/gtest.h>\nTEST_F(Cart,\n  Tenth) {\n}\n// TEST(A, b) {"
    )
    assert google.names == {"Cart.Tenth"}
    assert '{ ADD_FAILURE() << ("made to fail by Keep Coding");\n}' in google.text
    catch = editor_for("a.cc").fail_each_test(
        '#include "catch.hpp"\nTEST_CASE("takes a tenth", "[cart]")\n{}'
    )
    assert catch.names == {"takes a tenth"}
    assert catch.text.endswith('{ FAIL_CHECK("made to fail by Keep Coding");}')
    assert (
        editor_for("a.cc").fail_each_test('#include "unity_fixture.h"\nTEST(Cart, Tenth) {}').names == set()
    )


@pytest.mark.parametrize("rest", ["", "/* /* ", '"\\'])
def test_a_c_program_whose_main_cannot_be_read_fails_on_exit(rest):
    assert "_exit(1);" in editor_for("test.c").fail_program(f"int main() {{ {rest}")


def test_a_macro_on_the_line_before_does_not_hide_a_test():
    text = '#include "doctest.h"\nWARNINGS_END\nTEST_CASE("a") {}\nTEST_CASE("b", "[!mayfail]") {}'
    assert editor_for("a.cc").fail_each_test(text).names == {"a"}
