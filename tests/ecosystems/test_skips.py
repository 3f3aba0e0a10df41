from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.source import editor_for

PYTHON = Result("test_a.py", "TestA::test_a[1]", "skipped")
JAVASCRIPT = Result("a.test.ts", "cart > adds (twice)", "skipped")
GO = Result("a_test.go", "TestA", "skipped")


def is_switched_off(test, text):
    return bool(editor_for(test.file).disabled_test(text, test.own_name))


def is_about_the_machine(test, text):
    return editor_for(test.file).skip_depends_on_machine(text, test.own_name)


def test_a_test_that_no_machine_would_run_is_switched_off():
    for test, text in [
        (PYTHON, "@pytest.mark.skip\ndef test_a(): assert f()"),
        (PYTHON, "class TestA:\n @unittest.skip('later')\n def test_a(self): self.assertTrue(f())"),
        (PYTHON, "def test_a():\n pytest.skip('later')\n assert f()\ndef test_b(): 'slow'"),
        (PYTHON, "def test_a(self):\n self.skipTest('later')\n assert f()"),
        (JAVASCRIPT, "  it.skip('adds (twice)', () => {\n\n    expect(f()).toBe(1);\n  });\n  // slow"),
        (GO, 'func TestA(t *testing.T) {\n\tt.Skip("later")\n\tt.Fatal(f())\n}'),
    ]:
        assert is_switched_off(test, text), text


def test_a_placeholder_or_a_known_bug_is_not():
    for test, text in [
        (PYTHON, "@pytest.mark.skip\ndef test_a(): ...\n@pytest.mark.skip\ndef test_b(): assert f()"),
        (PYTHON, "@pytest.mark.xfail\ndef test_a(): assert f()"),
        (PYTHON, "@pytest.mark.skipif(not ready, reason='x')\ndef test_a(): assert f()"),
        (PYTHON, "def test_a():\n if not ready: pytest.skip()\n assert f()"),
        (PYTHON, "def test_a("),
        (JAVASCRIPT, "it.skip('adds (twice)', () => {});\nit('b', () => expect(f()));"),
        (JAVASCRIPT, "it.todo('adds (twice)', () => expect(f()));"),
        (GO, "func TestA(t *testing.T) {\n\tif !ready {\n\t\tt.Skip()\n\t}\n\tt.Fatal(f())\n}"),
        (Result("a.rs", "a", "skipped"), "#[test]\n#[ignore]\nfn a() { assert!(f()); }"),
    ]:
        assert not is_switched_off(test, text), text


def test_only_the_tests_own_condition_can_be_about_the_machine():
    condition = "@skipif(sys.platform == 'win32')\n"
    assert is_about_the_machine(PYTHON, f"{condition}def test_a(): ...")
    assert is_about_the_machine(JAVASCRIPT, "const skip = process.env.CI;")
    assert not is_about_the_machine(
        PYTHON, f"@skip('platform')\ndef test_a(): ...\n{condition}def test_b(): ..."
    )
    assert not is_about_the_machine(JAVASCRIPT, "// platform\nit('other', () => process.env.CI);")
