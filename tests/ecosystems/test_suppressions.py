import pytest

from keepcoding.ecosystems.suppressions import new_suppressions, without_suppressions

NARROW = [
    ("a.py", "x = f()  # type: ignore[arg-type]  # the stubs are wrong\n"),
    ("a.py", "import os  # noqa: F401 - imported for plugins\n"),
    ("a.py", "# The stubs are wrong.\nx = f()  # pyright: ignore[reportCallIssue]\n"),
    ("a.py", "x = f()  # pylint: disable=no-member  # set by the metaclass\n"),
    ("a.py", "if windows:  # pragma: no cover - needs another system\n    pass\n"),
    ("a.js", "// eslint-disable-next-line no-eval -- the input is ours\neval(x);\n"),
    ("a.ts", "// @ts-expect-error the types are wrong\nf(1);\n"),
    ("a.ts", "// biome-ignore lint/suspicious/noExplicitAny: comes from JSON\nlet a: any;\n"),
    ("a.go", "package a\n\nfunc f() {\n\tg() //nolint:errcheck // it cannot fail\n}\n"),
    ("a.rs", '#[allow(dead_code, reason = "used on Windows")]\nfn f() {}\n'),
    ("a.rs", "#[allow(clippy::too_many_arguments)] // mirrors the protocol\nfn f() {}\n"),
    ("A.java", 'class A {\n  @SuppressWarnings("unchecked") // the list is ours\n  void f() {}\n}\n'),
    ("a.c", "int a; // NOLINT(bugprone-reserved-identifier) the linker needs it\n"),
    ("a.rb", "eval(x) # rubocop:disable Security/Eval -- the input is ours\n"),
    ("a.sh", "# shellcheck disable=SC2086 # split on purpose\necho $a\n"),
]
WIDE = [
    ("a.py", "x = f()  # type: ignore  # the stubs are wrong\n"),
    ("a.py", "x = f()  # type: ignore[arg-type]\n"),
    ("a.py", "x = f()  # NOQA\r\n"),
    ("a.py", "x = f()  # noqa: F401, E501\n"),
    ("a.py", "x = f()  # noqa: F401  # type: ignore # both are wrong\n"),
    ("a.py", "# ruff: noqa: F821 because it is generated\nx = f()\n"),
    ("a.py", "# mypy: ignore-errors\nx = f()\n"),
    ("a.py", "# pylint: disable=no-member  # set by the metaclass\nx = f()\n"),
    ("a.py", "@no_type_check\ndef f(): ...\n"),
    ("a.js", "/* eslint-disable no-eval -- the input is ours */\neval(x);\n"),
    ("a.js", "// eslint-disable-next-line -- the input is ours\neval(x);\n"),
    ("a.js", "// eslint-disable-next-line no-eval, no-undef\neval(x);\n"),
    ("a.js", "/* c8 ignore start: hard to test */\nf();\n"),
    ("a.ts", "// @ts-nocheck for the time being\nf(1);\n"),
    ("a.ts", "// @ts-ignore the types are wrong\nf(1);\n"),
    ("a.ts", "// @ts-expect-error\nf(1);\n"),
    ("a.go", "//nolint:errcheck // it cannot fail\npackage a\n"),
    ("a.go", "package a\n\nvar a = 1 //nolint:all // it is fine\n"),
    ("a.rs", "#![allow(dead_code)] // used on Windows\nfn f() {}\n"),
    ("a.rs", "#[allow(warnings)] // used on Windows\nfn f() {}\n"),
    ("a.rs", "/// Does the work.\n#[allow(dead_code)]\nfn f() {}\n"),
    ("a.rs", "#[allow(dead_code)] // used on Windows\nmod a {}\n"),
    ("A.java", 'class A {\n  @SuppressWarnings("all") // it is fine\n  void f() {}\n}\n'),
    ("a.vue", "<template>\n  <!-- eslint-disable -->\n</template>\n"),
    ("a.kt", '@file:Suppress("unused") // it is fine\nfun f() {}\n'),
    ("a.c", '#pragma GCC diagnostic ignored "-Wunused"\nint a;\n'),
    ("a.rb", "# rubocop:disable Security/Eval -- the input is ours\neval(x)\n"),
]


@pytest.mark.parametrize(("path", "text"), [*NARROW, *WIDE])
def test_a_suppression_is_found_judged_and_undone(path, text):
    (found,) = new_suppressions({}, {path: text})
    assert found.is_narrow == ((path, text) in NARROW)
    undone = without_suppressions(text, [found])
    assert new_suppressions({}, {path: undone}) == []
    assert undone.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", '"""Write # noqa to skip a line."""\nmark = "# type: ignore"\n'),
        ("a.js", "const mark = `// eslint-disable`;\n"),
        ("a.rs", '// Never write #[allow(unused)].\nconst MARK: &str = "#[allow(unused)]";\n'),
    ],
)
def test_a_mention_is_no_suppression(path, text):
    assert new_suppressions({}, {path: text}) == []


def test_one_that_moved_or_whose_code_was_edited_is_not_new():
    old = {"a.py": "import os  # noqa\ntotal = add(1, 2)  # type: ignore\n"}
    assert new_suppressions(old, {"b.py": "total = add(1, 3)  # type: ignore\nimport os  # noqa\n"}) == []


def test_one_that_was_copied_or_put_on_other_code_is_new():
    old = {"a.py": "import os  # noqa\ntotal = add(1, 2)  # type: ignore\n"}
    new = {"a.py": "import os  # noqa\nimport re  # noqa\nraise Missing  # type: ignore\n"}
    assert [each.line for each in new_suppressions(old, new)] == [2, 3]


def test_one_that_was_changed_gets_its_old_text_back():
    old, new = ("é = 'é'  # noqa: F401\n", "é = 'é'  # noqa: F401, F821\n")
    assert without_suppressions(new, new_suppressions({"a.py": old}, {"a.py": new})) == old
