import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from keepcoding.git.repository import Repository
from keepcoding.semantic import api, users

CART = "def total(): ...\ndef other(): ...\n"


def reached_tests(repo, target):
    with api.open_graph(Repository.at(repo.root)) as graph:
        return set(api.impact_of(graph, [api.resolve(graph, target)]).tests)


def test_a_python_symbol_is_followed_however_it_is_imported(repo):
    using = {
        "test_named.py": "from shop.cart import total\ndef test(): total()",
        "test_alias.py": "from shop.cart import total as t\ndef test(): t()",
        "test_star.py": "from shop.cart import *\ndef test(): total()",
        "test_module.py": "import shop.cart\ndef test(): shop.cart.total()",
        "test_submodule.py": "from shop import cart as c\ndef test(): c.total()",
        "test_reexport.py": "from shop import amount\ndef test(): amount()",
        "test_package.py": "import shop\ndef test(): shop.amount()",
        "test_string.py": "from shop import cart\ndef test(): patch('shop.cart.total')",
        "test_handed_over.py": "from shop import cart\ndef test(): doctest.testmod(cart)",
        "test_dotted.py": "import shop.cart\ndef test(): doctest.testmod(shop.cart)",
        "test_reflection.py": "from shop.cart import *\ndef test(name): globals()[name]()",
        "test_fixture.py": "def test(paid): ...",
        "test_marked.py": "@pytest.mark.usefixtures('paid')\ndef test(): ...",
    }
    repo.write(
        {
            "shop/__init__.py": "from .cart import total as amount, other\n__all__ = ['amount', 'other']",
            "shop/cart.py": CART,
            "conftest.py": "from shop.cart import total\n@pytest.fixture\ndef paid(): return total()",
            "test_other.py": "from shop import other, cart\ndef test(): other(), cart.other()  # total",
            "test_namesake.py": "def total(): ...\ndef test(): total()",
            **using,
        }
    )
    assert reached_tests(repo, "shop/cart.py::total") - {"test_namesake.py"} == set(using)
    assert reached_tests(repo, "shop/cart.py") == {*using, "test_other.py", "test_namesake.py"}


@pytest.mark.parametrize(
    "user",
    [
        "TABLE = total()",
        "print(total())",
        "@app.route('/')\ndef page(): total()\ndef use(): page()",
        "class Plugin(Base):\n    def run(self): total()",
        "def found_by_a_computed_name(): total()",
    ],
)
def test_code_that_runs_without_being_named_reaches_every_importer(repo, user):
    repo.write(
        {
            "cart.py": CART,
            "app.py": f"from cart import total\ndef unrelated(): ...\n{user}",
            "test_app.py": "from app import unrelated\ndef test(): unrelated()",
        }
    )
    assert reached_tests(repo, "cart.py::total") == {"test_app.py"}


def test_a_method_reaches_whoever_can_hold_an_instance(repo):
    repo.write(
        {
            "cart.py": "class Cart:\n    def __len__(self): ...\ndef new(): return Cart()\ndef other(): ...",
            "test_factory.py": "from cart import new\ndef test(): len(new())",
            "test_subclass.py": "from cart import Cart\nclass Big(Cart): ...",
            "test_other.py": "from cart import other\ndef test(): other()",
        }
    )
    assert reached_tests(repo, "cart.py::Cart.__len__") == {"test_factory.py", "test_subclass.py"}


def test_a_typescript_symbol_is_followed_through_barrels(repo):
    using = {
        "named.test.ts": "import { amount } from './lib'; test('', () => amount())",
        "star.test.ts": "import { total } from './all'; total()",
        "space.test.ts": "import * as cart from './lib/cart'; cart.total()",
        "nested.test.ts": "import { cart } from './lib'; cart.total()",
        "common.test.js": "const { total } = require('./lib/cart'); total()",
        "unbound.test.js": "require('./lib/cart')[name]()",
    }
    repo.write(
        {
            "lib/cart.ts": "export function total() {}\nexport function other() {}",
            "lib/index.ts": "export { total as amount, other } from './cart'; export * as cart from './cart'",
            "all.ts": "export * from './lib/cart'",
            "other.test.ts": "import { other } from './lib'; other()",
            **using,
        }
    )
    assert reached_tests(repo, "lib/cart.ts::total") == set(using)


def test_a_definition_reaches_the_users_of_its_declaration(repo):
    repo.write(
        {
            "cart.h": "namespace shop { class Cart { public: int total(); }; }\nint tax(void);\n",
            "cart.cpp": '#include "cart.h"\nint shop::Cart::total() { return 1; }\n',
            "tax.c": "static int helper(void) { return 1; }\nint tax(void) { return helper(); }\n",
            "tests/cart.cpp": '#include "cart.h"\nint main() { return shop::Cart().total(); }\n',
            "tests/tax.c": "extern int tax(void);\nint main(void) { return tax(); }\n",
            "tests/other.c": "int helper(void);\nint main(void) { return helper(); }\n",
        }
    )
    assert (
        reached_tests(repo, "cart.cpp") == reached_tests(repo, "cart.cpp::Cart::total") == {"tests/cart.cpp"}
    )
    assert reached_tests(repo, "tax.c::helper") == {"tests/tax.c"}
    header = repo.ok("impact", "cart.cpp")["explained"][0]
    assert header["chain"][0]["kind"] == "same_symbol"
    assert "shop.Cart.total is declared at cart.h:1 and defined at cart.cpp:2" in header["why"]


def test_go_reaches_tests_of_the_package_and_of_its_importers(repo):
    repo.write(
        {
            "go.mod": "module shop\n",
            "cart/cart.go": "package cart\nfunc Total() int { return 1 }\n",
            "cart/cart_test.go": "package cart\nfunc TestTotal() { Total() }\n",
            "pay/pay.go": 'package pay\nimport "shop/cart"\nfunc Pay() { cart.Total() }\n',
            "pay/pay_test.go": "package pay\nfunc TestPay() { Pay() }\n",
            "tax/tax_test.go": "package tax\n",
        }
    )
    assert reached_tests(repo, "cart/cart.go::Total") == {"cart/cart_test.go", "pay/pay_test.go"}


def test_rust_finds_inline_tests_and_impls_in_other_files(repo):
    repo.write(
        {
            "Cargo.toml": '[package]\nname = "shop"',
            "src/lib.rs": "pub mod cart; mod show; pub mod tax;",
            "src/cart.rs": "pub struct Cart;\n#[cfg(test)]\nmod tests { #[test] fn works() {} }",
            "src/show.rs": "use crate::cart::Cart;\nimpl Display for Cart { fn fmt(&self) {} }",
            "src/tax.rs": "pub fn rate() {}",
            "tests/cart.rs": 'use shop::cart::Cart;\n#[test] fn shows() { format!("{}", Cart); }',
            "tests/tax.rs": "#[test] fn rate() { shop::tax::rate() }",
        }
    )
    assert reached_tests(repo, "src/show.rs") == {"src/cart.rs", "tests/cart.rs"}
    assert reached_tests(repo, "src/show.rs::Cart.fmt") == {"src/cart.rs", "tests/cart.rs"}


@pytest.mark.parametrize("limit", ["MAX_FILES_SEARCHED_BY_SYMBOL", "MAX_SYMBOLS_EXAMINED"])
def test_a_search_that_grows_too_wide_goes_on_by_whole_files(repo, monkeypatch, limit):
    repo.write(
        {
            "cart.py": CART,
            "test_a.py": "from cart import total\ntotal()",
            "test_b.py": "from cart import other",
        }
    )
    assert reached_tests(repo, "cart.py::total") == {"test_a.py"}
    monkeypatch.setattr(users, limit, 1)
    assert reached_tests(repo, "cart.py::total") == {"test_a.py", "test_b.py"}


def test_the_radius_follows_dependants_to_the_hop_limit_and_adds_their_tests(repo):
    repo.write(
        {
            "base.py": "def base(): ...",
            "a.py": "from base import base\ndef a(): base()",
            "b.py": "from a import a\ndef b(): a()",
            "c.py": "from b import b\ndef c(): b()",
            "test_b.py": "from b import b\ndef test(): b()",
            "test_c.py": "from c import c\ndef test(): c()",
        }
    )
    with api.open_graph(Repository.at(repo.root)) as graph:
        seeds = [api.resolve(graph, "symbol:a.py:function:a")]
        members = {member.node.id: member for member in api.radius(graph, seeds, hops=1)}
    assert {member.node.path for member in members.values()} == {"a.py", "b.py", "test_b.py"}
    assert (
        members["symbol:test_b.py:function:test"].why == "test_b.py::test calls b.py::b, which calls a.py::a"
    )


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sets(st.integers(0, 5)), min_size=6, max_size=6))
def test_a_file_reaches_exactly_its_transitive_importers_cycles_included(repo, imports):
    repo.write(
        {f"m{user}.py": "".join(f"import m{each}\n" for each in used) for user, used in enumerate(imports)}
    )
    expected = {0}
    for _ in imports:
        expected |= {user for user, used in enumerate(imports) if used & expected}
    assert set(repo.ok("impact", "m0.py")["files"]) == {f"m{each}.py" for each in expected - {0}}
