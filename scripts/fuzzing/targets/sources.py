"""Source files, as the worker that builds the graph of the code reads them."""

from keepcoding.ecosystems.parsing.grammars import LANGUAGES
from keepcoding.semantic import parse_tasks
from scripts.fuzzing.target import joined, parts_of, target


@target(
    joined(
        "python",
        "from . import a as b, c\nimport d.e\n__all__ = ['F']\n\n@g\nclass F(b.H):\n  def i(s): import_module('j')\n",
    ),
    joined(
        "javascript",
        "import a, { b as c } from './d';\nexport * from 'e';\nmodule.exports = { f() { require(`g`) } }\n",
    ),
    joined(
        "typescript",
        "import type { A } from './a';\nexport namespace B { export class C<T> { d = import('e') } }\n",
    ),
    joined(
        "c", '#include "a.h"\n#define B(x) c(x)\n#if 0\n#endif\nstatic int (*d(void))(int) { return B(1); }\n'
    ),
    joined(
        "cpp",
        "#include <a>\nnamespace b::c { template <class T> struct API D : E { ~D(); }; }\nint b::f() { return 1; }\n",
    ),
    joined("go", 'package a\nimport (\n  b "c/d"\n)\n//go:embed e\nfunc (f *F[T]) G() { b.H() }\n'),
    joined(
        "rust",
        '#[path = "a.rs"]\npub mod a;\nuse crate::{b::{self, C as D}, e::*};\nimpl<T> F for G { fn h() { i!() } }\n',
    ),
)
def source_files(data: bytes) -> None:
    """Any source gives facts and a fingerprint, and so does the scan that stands in for a failed parse."""
    language, text = parts_of(data, 2)
    if language in LANGUAGES:
        parse_tasks.facts(language, text.encode())
        parse_tasks.scan(language, text.encode(), "a cause")
        parse_tasks.fingerprints(language, text.encode())
