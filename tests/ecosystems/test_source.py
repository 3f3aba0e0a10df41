import subprocess
import sys

import pytest

from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.source import UnreadableSourceError, editor_for


def test_tests_are_found_by_reading():
    for path, text, names in [
        (
            "a.py",
            "def test_a(): '\\d'\ndef helper(): ...\nx = 1\nclass A:\n async def test_b(): ...",
            "test_a test_b",
        ),
        ("a.ts", "it('a', f); xtest.only(`b`); pattern.test('c')", "a b"),
        ("a.go", "func TestA(t *testing.T) {}\nfunc helper(t *testing.T) {}", "TestA"),
        ("a.rs", "#[tokio::test]\nasync fn a() {}\nfn b() {}", "a"),
        ("a.txt", "def test_a(): ...", ""),
    ]:
        assert editor_for(path).list_tests(text) == names.split(), text


def test_a_reported_test_is_traced_to_its_definition():
    for name in ("a", "Outer::Inner::a[x::y]", "outer > inner > a"):
        assert Result("file", name, "passed").own_name == "a"


def test_a_class_that_only_inherits_its_tests_counts_in_a_python_test_file():
    text = "class TestCart(Base, unittest.TestCase):\n    pass\n"
    assert [editor_for(path).holds_tests(text) for path in ("test_a.py", "cart.py", "a_test.go")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.test.ts", "it('test_a', async (): Promise<void> => {\n  await f();\n});"),
        ("a.test.tsx", "test('test_a', ({ a = f() }) => { render(<A />); });"),
        ("test_a.py", "type X = int\ndef test_a[T](): assert f'{a['b']}'"),
        ("a_test.go", "func TestA(\n\tt *testing.T,\n) {}"),
        ("a.rs", '#[tokio::test(flavor = "a")]\n// A comment.\nasync fn test_a() -> Result<()> { Ok(()) }'),
    ],
)
def test_any_valid_way_to_write_a_test_is_read(path, text):
    editor = editor_for(path)
    (name,) = editor.list_tests(text)
    failing = editor.fail_each_test(text)
    assert (failing.names, failing.text.count("made to fail")) == ({name}, 1)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.js", "// it('a', () => {});\nconst a = `\nit('b', () => {});\nfunction f() {}`;"),
        ("a.py", "a = '''\nclass TestA(B):\n  def test_a(): pass\nunittest.TestCase.run = 1'''"),
        ("a.go", "/*\nfunc TestA(t *testing.T) {}\n*/\nvar a = `\nfunc init() {}`"),
        ("a.rs", '/*\n#[test]\nfn a() {}\n*/\nconst A: &str = "\n#[test]\nfn b() {}";'),
        ("a.cc", '#include <gtest/gtest.h>\n/*\nTEST(A, b) {}\n*/ auto a = R"(\nTEST(A, c) {})";'),
    ],
)
def test_comments_and_strings_are_not_code(path, text):
    editor = editor_for(path)
    assert editor.fail_each_test(text) == (text, set())
    assert not editor.holds_tests(text)
    assert not (editor.stub_functions(text) or editor.side_effects(text) or editor.runner_patches(text))


def test_tests_that_cannot_be_parsed_are_not_taken_for_no_tests():
    editor = editor_for("test_a.py")
    assert editor.holds_tests("def test_a(")
    for ask in (editor.list_tests, editor.fail_each_test):
        with pytest.raises(UnreadableSourceError, match=r"test_a\.py cannot be checked: .* near line 1"):
            ask("def test_a(")


def test_a_patch_that_cannot_be_parsed_is_still_reported():
    assert editor_for("a.py").runner_patches("def ( unittest.TestCase.run = None")


def test_a_file_that_crashes_the_parser_does_not_affect_the_next():
    nested = "".join(f"{' ' * depth}if a:\n" for depth in range(600)) + " " * 600 + "b = 'c'\n"
    with pytest.raises(UnreadableSourceError, match="the parser crashed"):
        editor_for("test_a.py").list_tests(nested)
    assert editor_for("test_a.py").list_tests("def test_a(): ...") == ["test_a"]


def test_a_missing_grammar_gives_only_cautious_answers(tmp_path, monkeypatch):
    (tmp_path / "tree_sitter_language_pack").mkdir()
    (tmp_path / "tree_sitter_language_pack/__init__.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    editor, text = editor_for("test_a.py"), "def test_a(): ..."
    assert editor.holds_tests(text) and editor.side_effects(text)
    assert not editor.only_adds_tests(text, text) and not editor.is_same_code(text, text)
    with pytest.raises(UnreadableSourceError, match="the python grammar is missing"):
        editor.restore_examples('">>> 1"', '">>> 2"')


@pytest.mark.parametrize("path", ["a.py", "a.ts", "a.go", "a.rs", "a.c"])
def test_a_plain_change_of_code_needs_no_parser(path, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/absent")
    editor, old, new = editor_for(path), "a = 1 // # one", "a = 2 // # one"
    assert not (editor.stub_functions(new) or editor.runner_patches(new) or editor.is_same_code(old, new))
    with pytest.raises(UnreadableSourceError):
        editor.is_same_code(old, old.replace("one", "two"))


def test_the_worker_does_not_load_the_git_modules():
    code = "import sys, keepcoding.ecosystems.python.editor, keepcoding.semantic.parse_tasks; print(*sys.modules)"
    assert "keepcoding.git" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(
    ("path", "old", "new", "is_same"),
    [
        ("a.py", "a = 1", "a = (1)  # one", True),
        ("a.py", "a = 1", "a = 2", False),
        ("a.py", "(", "((", False),
        ("a.c", 'char *a = "http://a";', '/* an\naddress */ char *a =\n "http://a"; // here', True),
        ("a.c", 'char *a = "http://a";', 'char *a = "http://b";', False),
    ],
)
def test_only_comments_and_layout_leave_the_code_the_same(path, old, new, is_same):
    assert editor_for(path).is_same_code(old, new) is is_same


def test_code_after_what_only_looks_like_a_comment_is_still_code():
    slashes = "const ending = /\\/*$/;\n" * 20_000
    assert not editor_for("a.js").is_same_code(f"{slashes}f(1);", f"{slashes}f(2);")
