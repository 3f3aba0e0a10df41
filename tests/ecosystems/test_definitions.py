from keepcoding.ecosystems.definitions import defined_tests, holds_tests, own_name
from keepcoding.ecosystems.reports import Result


def test_tests_are_found_by_reading():
    for path, text, names in [
        (
            "a.py",
            "def test_a(): '\\d'\ndef helper(): ...\nx = 1\nclass A:\n async def test_b(): ...",
            "test_a test_b",
        ),
        ("a.py", "def test_a(", ""),
        ("a.ts", "it('a', f); xtest.only(`b`); pattern.test('c')", "a b"),
        ("a.go", "func TestA(t *testing.T) {}\nfunc helper(t *testing.T) {}", "TestA"),
        ("a.rs", "#[tokio::test]\nasync fn a() {}\nfn b() {}", "a"),
        ("a.txt", "def test_a(): ...", ""),
    ]:
        assert defined_tests(path, text) == names.split(), text


def test_a_reported_test_is_traced_to_its_definition():
    for name in ("a", "Outer::Inner::a[x::y]", "outer > inner > a"):
        assert own_name(Result("file", name, "passed")) == "a"


def test_a_class_that_only_inherits_its_tests_counts_in_a_python_test_file():
    text = "class TestCart(Base, unittest.TestCase):\n    pass\n"
    assert [holds_tests(path, text) for path in ("test_a.py", "cart.py", "a_test.go")] == [True, False, False]
