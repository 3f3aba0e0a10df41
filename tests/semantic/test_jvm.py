MAIN, TEST = "core/src/main/java/shop", "web/src/test/java"
CART = "package shop;\npublic class Cart { public static int total() { return %d; } }"
PROJECT = {
    f"{MAIN}/Cart.java": CART % 1,
    f"{MAIN}/Tax.java": "package shop;\nclass Tax { }",
    "web/src/main/kotlin/web/Page.kt": "package shop.web\nimport shop.Cart\nfun render() = Cart.total()\n",
    **{
        f"{TEST}/{path}Test.java": f"{head}\nclass {path.split('/')[1]}Test {{ @Test void t() {{ {body}; }} }}"
        for path, head, body in [
            ("shop/Same", "package shop;", "Cart.total()"),
            ("shop/Tax", "package shop;", "new Tax()"),
            ("a/Imported", "package a;\nimport shop.Cart;", "Cart.total()"),
            ("b/Star", "package b;\nimport shop.*;", "Cart.total()"),
            ("c/Static", "package c;\nimport static shop.Cart.total;", "total()"),
            ("d/Full", "package d;", "shop.Cart.total()"),
            ("e/Boot", "package e;\nimport org.springframework.boot.test.context.SpringBootTest;", "get()"),
        ]
    },
    "web/src/test/kotlin/p/PageTest.kt": "import shop.web.render\n@Test fun t() { render() }\n",
}


def test_a_java_change_reaches_the_tests_that_use_it_in_any_module(repo, change):
    repo.commit(PROJECT)
    impact = change({f"{MAIN}/Cart.java": CART % 2})
    names = {path.rpartition("/")[2].partition("Test")[0] for path in impact.tests}
    assert names == {"Same", "Imported", "Star", "Static", "Full", "Boot", "Page"}
    assert impact.changed_symbols[-1].endswith("Cart.total")
    assert impact.complete


def test_a_test_in_an_unparsed_language_makes_the_answer_incomplete(repo, change):
    repo.commit(PROJECT | {"core/src/test/groovy/CartSpec.groovy": ""})
    assert "CartSpec.groovy" in change({f"{MAIN}/Cart.java": CART % 2}).reasons[0]


def test_a_file_with_a_second_class_reaches_its_whole_package(repo, change):
    repo.commit(PROJECT)
    assert f"{TEST}/shop/TaxTest.java" in change({f"{MAIN}/Cart.java": CART % 1 + "\nclass Rate { }"}).tests
