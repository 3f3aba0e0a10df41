import pytest

from keepcoding.gates.integrity.sabotage import each_macro_test_failing, each_test_failing, failing_at_the_end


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
    sabotaged = each_test_failing(path, text)
    assert sabotaged.names == {"test_a"}
    assert "made to fail" in sabotaged.text


def test_a_go_test_fails_through_its_own_parameter():
    assert "{ tt.Fatal(" in each_test_failing("a_test.go", "func TestA(tt *testing.T) {}").text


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
        ("int main() {", None),
    ],
)
def test_a_c_program_fails_after_all_of_its_checks(text, expected):
    assert failing_at_the_end("test.c", text) == expected


def test_a_script_that_ends_itself_is_left_alone():
    assert failing_at_the_end("check.py", "sys.exit(main())") is None
    assert failing_at_the_end("check.py", "check()").startswith("check()\nraise AssertionError")


def test_a_test_fails_before_its_own_body_which_stays():
    sabotaged = each_test_failing("test_a.py", "def test_a():\n    return")
    assert (
        sabotaged.text == "def test_a():\n    raise AssertionError('made to fail by Keep Coding')\n    return"
    )
    assert each_test_failing("a.js", "it('a', () => { f(); });").text.startswith("it('a', () => { throw new")


def test_what_cannot_be_read_is_left_alone():
    for path in ("test_a.py", "test_a.c", "a.txt"):
        assert each_test_failing(path, "def test_a(") == ("def test_a(", set())
    assert failing_at_the_end("a_test.go", "") is None


def test_each_test_of_a_cpp_framework_is_made_to_fail_in_its_own_way():
    google = each_macro_test_failing("#include <gtest/gtest.h>\nTEST_F(Cart,\n  Tenth) {\n}\n// TEST(A, b) {")
    assert google.names == {"Cart.Tenth"}
    assert '{ ADD_FAILURE() << ("made to fail by Keep Coding");\n}' in google.text
    catch = each_macro_test_failing('#include "catch.hpp"\nTEST_CASE("takes a tenth", "[cart]")\n{}')
    assert catch.names == {"takes a tenth"}
    assert catch.text.endswith('{ FAIL_CHECK("made to fail by Keep Coding");}')
    assert each_macro_test_failing('#include "unity_fixture.h"\nTEST(Cart, Tenth) {}').names == set()
