"""C and C++ as people write them, with macros that the grammars cannot read."""

import pytest

from keepcoding.ecosystems.paths import is_test_file
from keepcoding.semantic.parsing import FileParser

GUARDED = """\
#ifdef __cplusplus
extern "C"
{
#endif
%s
#ifdef __cplusplus
}
#endif
"""
IDIOMS = [
    ("c", "int CDECL main(void) { return 0; }", "function main"),
    ("cpp", "PUBLIC(item *) parse(const char *text);", "declaration parse"),
    ("cpp", "PyAPI_FUNC(int) PyRun(void) __THROW __nonnull((1));", "declaration PyRun"),
    ("cpp", "API(unsigned char *) MD5(const char *text) __THROW;", "declaration MD5"),
    ("cpp", "ZEXTERN int ZEXPORT deflate OF((stream s, int flush));", "declaration deflate"),
    ("cpp", "LUA_API int (lua_gettop) (lua_State *L);", "declaration lua_gettop"),
    ("cpp", "typedef void *(CDECL *allocator)(size_t size);", "type allocator"),
    ("cpp", "extern API const char *const VISIBLE version;", "declaration version"),
    ("cpp", "DECLARE_LIST(item)\nDECLARE_MAP(item)\nitem *first(void);", "declaration first"),
    ("c", "static const char PROGMEM names[] = {ALL(NAME) 0};", "variable names"),
    ("c", "TEST(Cart, adds)\n{\n  CHECK(1 == 1);\n}", "function adds"),
    ("c", "int CDECL old(a, b)\n  int a;\n  char *b;\n{ return a; }", "function old"),
    ("c", "int sum(list *l) { EACH(x, l, { n += x; }) return va_arg(l, char *); }", "function sum"),
    ("c", "#if WIDE\nint put(long c) {\n#else\nint put(int c) {\n#endif\n  return c;\n}", "function put"),
    ("c", "#if 0\nIt's not { code\n#endif\nint live;", "variable live"),
    ("c", "#define ONE /* a\n b */ 1 /* c */ + 0\nint CDECL x;", "macro ONE, variable x"),
    ("c", "typedef struct PACKED tag { int CDECL a; } name_t;", "type name_t"),
    ("cpp", "enum class API Colour { COLOURS(X) none };", "enum Colour"),
    ("cpp", "class API Cart { public: int total(); };", "class Cart, declaration Cart.total"),
    (
        "cpp",
        "BEGIN_NAMESPACE\nnamespace shop VISIBLE {\ntemplate <class T = int> class API Box : public Base<T> {\n"
        "  Q_OBJECT\n public:\n  CONSTEXPR Box(T t) NOEXCEPT : a{t}, b(2) {}\n"
        "  NODISCARD API bool operator==(Box b) const NOEXCEPT;\n"
        "  operator int() const { return 1; }\n};\n}\nEND_NAMESPACE",
        "class shop.Box, method shop.Box.Box, declaration shop.Box.operator==, method shop.Box.operatorint",
    ),
    ("cpp", "API INLINE int Box<T>::size() const NOEXCEPT { return 1; }", "method Box.size"),
]
LIBRARY = {
    "shop.h": GUARDED % "PUBLIC(int) tax(int price);\nPUBLIC(int) rounded(int price);",
    "shop.c": '#include "shop.h"\n'
    "PUBLIC(int) CDECL tax(int price) { EACH(x, { use(x); }) return price; }\n"
    "PUBLIC(int) CDECL rounded(int price) { return price; }\n",
    "test_tax.c": '#include "shop.h"\nint CDECL main(void) { CHECK(tax(1), {}) return 0; }\n',
    "test_rounded.c": '#include "shop.h"\nint CDECL main(void) { return rounded(1); }\n',
}


@pytest.fixture(scope="module")
def symbols():
    def of(language, source):
        prints = FileParser().fingerprints(language, source.encode())
        return prints.symbols if prints.exact else None

    return of


@pytest.mark.parametrize(("language", "source", "expected"), IDIOMS, ids=[each[2] for each in IDIOMS])
def test_symbols_are_found_among_macros(symbols, language, source, expected):
    for text in (source + "\n", GUARDED % source):
        assert ", ".join(f"{each.kind} {each.name}" for each in symbols(language, text)) == expected


def test_brackets_that_do_not_pair_up_are_still_a_syntax_error(symbols):
    assert symbols("c", "int CDECL main(void) { if (x { }\n") is None


def test_what_the_grammar_never_sees_counts_in_the_hash_but_its_layout_does_not(symbols):
    def hash_of(body):
        (only,) = symbols("c", f"int CDECL f(void) {{ {body} }}\n")
        return only.body_hash

    assert hash_of("EACH({ a + +b; })") == hash_of("EACH ( {\n a + + b; /* why */ } )")
    assert len({hash_of(f"EACH({{ {each}; }})") for each in ("a + +b", "a ++b", "a + +c")}) == 3


def test_a_function_reaches_only_the_tests_that_call_it(repo):
    repo.write(LIBRARY)
    reply = repo.ok("impact", "shop.c::tax")
    assert (reply["tests"], reply["complete"], reply["degraded"]) == (["test_tax.c"], True, [])


def test_an_edit_that_the_grammar_never_sees_is_a_change(repo, change):
    repo.commit(LIBRARY)
    impact = change({"shop.c": LIBRARY["shop.c"].replace("use(x)", "use(x + 1)")})
    assert (impact.changed_symbols, impact.complete) == (["shop.c::tax"], True)
    assert "test_tax.c" in impact.tests


@pytest.mark.parametrize(
    "files",
    [
        {"shop.h": GUARDED % "EXPORT(1, int, tax, (int price));"},
        {"shop.h": "EXPORT(tax);\n"},
        {"shop.c": '#include "shop.h"\nIMPLEMENT(int, tax, { return 1; })\n'},
        {"shop.c": '#include "shop.h"\nint NAMED(tax)(int price) { return 1; }\n'},
    ],
)
def test_a_macro_may_hide_either_half_of_a_function(repo, files):
    repo.write({**LIBRARY, **files})
    assert "test_tax.c" in repo.ok("impact", "shop.c")["tests"]


def test_c_that_no_known_test_uses_calls_for_the_whole_suite(repo, change):
    repo.commit({"xml.c": "int parse(void) { return 1; }\n", "driver.c": "int parse(void);\n"})
    impact = change({"xml.c": "int parse(void) { return 2; }\n"})
    assert (impact.files, impact.complete) == (["driver.c"], False)


def test_a_name_may_run_into_the_word_test():
    names = ["xmltest.cpp", "src/selftests.c", "tests/latest.c", "latest.c", "path_shortest.cc", "testing.c"]
    assert list(filter(is_test_file, names)) == names[:3]


def test_a_method_defined_outside_its_class_reaches_the_users_of_that_class_alone(repo):
    included = '#include "shop.h"\n'
    repo.write(
        {
            "shop.h": "class API Cart { public: int total(); };\nint tax();\n",
            "shop.cpp": included + "int Cart::total() { return 1; }\nint tax() { return 2; }\n",
            "test_cart.cpp": included + "int main() { Cart cart; }\n",
            "test_tax.cpp": included + "int main() { return tax(); }\n",
        }
    )
    assert repo.ok("impact", "shop.cpp::Cart.total")["tests"] == ["test_cart.cpp"]


def test_programs_that_each_define_a_name_do_not_reach_one_another(repo):
    program = '#include "unit.h"\nvoid setUp(void) {}\n'
    repo.write({"unit.h": "void setUp(void);\n", "test_a.c": program, "test_b.c": program})
    assert repo.ok("impact", "test_a.c::setUp")["files"] == ["unit.h"]


def test_the_files_of_cmake_are_not_indexed_even_where_git_does_not_ignore_them(repo):
    repo.write({**LIBRARY, "build/CMakeFiles/compiler_depend.ts": "# Not TypeScript"})
    assert repo.ok("index")["degraded"] == []
