import pytest

from keepcoding.ecosystems.source import editor_for

JAVA = """
class CartTest {
  @Test void adds() { assertEquals(3, total(1, 2)); }
  @org.junit.jupiter.params.ParameterizedTest @ValueSource(ints = {1}) void each(int n) { check(n); }
  @Test @Disabled("later") void later() { assertTrue(false); }
  @Test @EnabledOnOs(WINDOWS) void windows() { assertTrue(true); }
  @Test(expected = Error.class) public void fails() { total(); }
  @BeforeTest void prepare() { }
  int helper() { throw new UnsupportedOperationException("not implemented"); } // why
}
"""
KOTLIN = """
class CartTest {
  @Test fun `adds`() { assertEquals(3, total(1, 2)) }
  @ParameterizedTest @ValueSource(ints = [1]) fun each(n: Int) { check(n) }
  @Test @Disabled("later") fun later() { assertTrue(false) }
  @Test @EnabledOnOs(WINDOWS) fun windows() { assertTrue(true) }
  @Test fun fails() = runTest { total() }
  @BeforeTest fun prepare() { connect() }
  fun helper(): Int = TODO() // why
}
"""


@pytest.mark.parametrize(
    ("path", "text"), [("CartTest.java", JAVA), ("CartTest.kt", KOTLIN)], ids=["java", "kt"]
)
def test_junit_tests_are_listed_judged_and_made_to_fail(path, text):
    editor = editor_for(path)
    assert editor.list_tests(text) == ["adds", "each", "later", "windows", "fails"]
    assert [name for name in editor.list_tests(text) if editor.disabled_test(text, name)] == ["later"]
    assert editor.skip_depends_on_machine(text, "windows")
    assert not editor.skip_depends_on_machine(text, "later")
    assert "CartTest.helper" in editor.stub_functions(text)
    assert editor.is_same_code(text, text.replace("// why", "/* because */"))
    assert not editor.is_same_code(text, text.replace("(3,", "(4,"))
    assert editor.side_effects(text.replace("total()", 'System.setProperty("a", "b")'))
    assert not editor.side_effects(text)
    failing = editor.fail_each_test(text)
    assert failing.names == {"adds", "each", "later", "windows"}
    assert failing.text.count("AssertionError") == 4


def test_junit_3_tests_are_found_by_name():
    text = "class A extends TestCase { public void testAdds() { } void testHelper(int a) { } }"
    assert editor_for("A.java").list_tests(text) == ["testAdds"]
