import textwrap

import pytest

from keepcoding.semantic.api import symbols_in, symbols_in_many

SAMPLES = {
    "a.py": (
        """\
        RATE = 2
        @decorated
        class Cart(Base):
            class Line: ...
            @property
            def total(self):
                def inner(): ...
            @total.setter
            def total(self, value): ...
        if RATE:
            async def pay(): ...
        """,
        "RATE variable 1-1, Cart class 2-9, Cart.Line class 4-4, Cart.total method 5-9, pay function 11-11",
    ),
    "a.js": (
        """\
        const fs = require("fs");
        export const pay = () => { const inner = () => 1; };
        export default class Cart { total() {} }
        exports.refund = function () {};
        test("x", () => { function local() {} });
        """,
        "pay function 2-2, Cart class 3-3, Cart.total method 3-3, refund function 4-4",
    ),
    "a.ts": (
        """\
        export interface Line { price: number }
        type Id = string;
        enum Tax { Low }
        namespace Shop { export abstract class Cart { total = () => 1; } }
        """,
        "Line interface 1-1, Id type 2-2, Tax enum 3-3, Shop module 4-4, Shop.Cart class 4-4, "
        "Shop.Cart.total method 4-4",
    ),
    "a.tsx": ("export function Cart() { return <b>{1}</b>; }\n", "Cart function 1-1"),
    "a.c": (
        """\
        #define RATE 2
        struct cart { int n; };
        char *name(void);
        static int count = 0;
        int total(struct cart *c) { int local; return 0; }
        """,
        "RATE macro 1-1, cart struct 2-2, name declaration 3-3, count variable 4-4, total function 5-5",
    ),
    "a.cpp": (
        """\
        namespace shop {
        template <class T>
        class Cart { int total() const; void clear() {} };
        template <class T> int &Cart<T>::size() { return n; }
        }
        """,
        "shop.Cart class 2-3, shop.Cart.total declaration 3-3, shop.Cart.clear method 3-3, "
        "shop.Cart.size method 4-4",
    ),
    "a.go": (
        """\
        package shop
        const Rate = 2
        type Cart[T any] struct{}
        func (c *Cart[T]) Total() int { var local int; return local }
        """,
        "Rate variable 2-2, Cart type 3-3, Cart.Total method 4-4",
    ),
    "a.rs": (
        """\
        #[derive(Debug)]
        pub struct Cart<T>(T);
        impl<T> Cart<T> { fn total(&self) {} }
        mod tests { fn adds() {} }
        """,
        "Cart struct 1-2, Cart.total method 3-3, tests.adds function 4-4",
    ),
}


def hashes(path, *sources):
    parsed = symbols_in_many((path, textwrap.dedent(source).encode()) for source in sources)
    assert all(parsed)
    return [{symbol.name: symbol.body_hash for symbol in symbols} for symbols in parsed]


@pytest.mark.parametrize("path", SAMPLES)
def test_symbols_have_qualified_names_kinds_and_lines(path):
    source, expected = SAMPLES[path]
    found = symbols_in(path, textwrap.dedent(source).encode())
    assert (
        ", ".join(f"{each.name} {each.kind} {each.start_line}-{each.end_line}" for each in found) == expected
    )


REFORMATTED = {
    "a.py": [
        ("def f(a,b): return g('x',[1,2])", 'def f(\n  a,\n  b,\n):\n  # why\n  return (g("x", [1, 2,],))'),
        ("def f(): return 1, 2", "\n\nimport os\ndef f():\n    return (\n 1,\n 2,\n)"),
        ("def f(): a = 1; b = u'it\\'s'", 'def f():\n\ta = \\\n 1\n\tb = "it\'s"'),
        ("def f():\n  '''Two\n  lines. '''", 'def f():\n    """Two\n    lines."""'),
        ("class A():\n  x = 0XFF + .5", "class A:\n    x = 0xFF + 0.5"),
        ("def f():\n  from a import b, c", "def f():\n  from a import (\n    b,\n    c,\n  )"),
        ("def f(a): return f'{a}'", 'def f(a):\n  return F"{a}"'),
    ],
    "a.ts": [
        ("const f = a => g('x', {b: 1})", 'const f = (a) =>\n  g("x", {\n b: 1, // why\n});'),
        ("function f() { return a && b || c }", "/** Doc. */\nfunction f() {\n  return (a && b) || c;\n}"),
        ("type A = 'a' | 'b'", 'type A =\n  | "a"\n  | "b";'),
        ("interface A { a: 1, b: 2 }", "interface A {\n a: 1;\n b: 2;\n}"),
        ("const a = {'b': new C}", "const a = { b: new C() };"),
    ],
    "a.c": [("int f(int*a){return(1);}", "int\nf(int *a)\n{\n  /* why */ return 1;\n}")],
    "a.go": [("package a\nfunc F() { a(); b(1) }", "package a\n\nfunc F() {\n\ta()\n\tb(\n1,\n)\n}")],
    "a.rs": [("fn f(a:u8){g(a);}", "fn f(\n a: u8,\n) {\n // why\n g(a,);\n}")],
}
EDITED = {
    "a.py": [
        ("def f(): return (a + b) * c", "def f(): return a + b * c"),
        ("def f(): return (1,)", "def f(): return (1)"),
        ("def f(): return a[1,]", "def f(): return a[1]"),
        ("def f():\n  a, = b", "def f():\n  a = b"),
        ("def f():\n  if a:\n    b\n    c", "def f():\n  if a:\n    b\n  c"),
        ("def f(): return 'a b'", "def f(): return 'a  b'"),
        ("def f(): return 'a'", "def f(): return b'a'"),
        ("def f(): return '\\n#a'", "def f(): return '\\n#b'"),
        ("def f(): return f'{a:>3}'", "def f(): return f'{a:>4}'"),
        ("def f(): return f'{a = }'", "def f(): return f'{a=}'"),
        ("def f(): return 1.0", "def f(): return 1"),
        ("@a\ndef f(): ...", "@b\ndef f(): ..."),
    ],
    "a.ts": [
        ("function f() { for (a;;) {} }", "function f() { for (;a;) {} }"),
        ("function f() { return [a,,] }", "function f() { return [a,] }"),
        ("function f() { return `a ${b}` }", "function f() { return `a  ${b}` }"),
        ("function f() { if (a); b }", "function f() { if (a) b }"),
        ("function f() { return 'a' }", "function f() { return a }"),
    ],
    "a.c": [("#define A(x) (x)\n", "#define A(x) x\n"), ('char *a = "x y";', 'char *a = "x  y";')],
    "a.go": [('package a\nvar A = "x y"', 'package a\nvar A = "x  y"')],
    "a.rs": [("fn f() { a }", "fn f() { a; }"), ("fn f() { (a,) }", "fn f() { (a) }")],
}


@pytest.mark.parametrize("path", REFORMATTED)
def test_a_formatter_changes_no_hash(path):
    found = hashes(path, *(source for pair in REFORMATTED[path] for source in pair))
    assert [
        pair for pair, a, b in zip(REFORMATTED[path], found[::2], found[1::2], strict=True) if a != b
    ] == []


@pytest.mark.parametrize("path", EDITED)
def test_a_change_of_meaning_changes_the_hash(path):
    found = hashes(path, *(source for pair in EDITED[path] for source in pair))
    assert [pair for pair, a, b in zip(EDITED[path], found[::2], found[1::2], strict=True) if a == b] == []


def test_an_edit_changes_the_method_and_its_class_only():
    source = "class A:\n  def f(self): return 1\n  def g(self): return 2\ndef h(): ..."
    before, after = hashes("a.py", source, source.replace("1", "3"))
    assert {name for name in before if before[name] != after[name]} == {"A", "A.f"}


def test_encodings_and_line_endings_read_alike():
    text = "def café():\n    return 'é'\n"
    saved = [text.encode(each) for each in ("utf-8", "utf-8-sig", "utf-16")]
    first, *others = symbols_in_many(("a.py", data) for data in [*saved, text.replace("\n", "\r\n").encode()])
    assert first[0].name == "café"
    assert others == [first] * 3


def test_what_cannot_be_parsed_has_no_symbols_and_spoils_no_other_file():
    nested = "".join(f"{' ' * depth}if a:\n" for depth in range(600)) + " " * 600 + "b = 'c'\n"
    files = [("a.txt", b"x"), ("a.py", b"def f(:"), ("a.py", b"a\0\0\0\1"), ("a.py", nested.encode())]
    *unparsed, last = symbols_in_many([*files, ("a.py", b"def f(): ...")])
    assert unparsed == [None] * 4
    assert last[0].name == "f"
