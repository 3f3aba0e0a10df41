import pytest

from keepcoding.domain.paths import is_inert
from keepcoding.ecosystems.paths import is_test_file, language_of


@pytest.mark.parametrize(
    "path",
    [
        *("tests/test_cart.py", "shop/test_cart.py", "shop/cart_test.py", "shop/tests.py"),
        *("src/cart.test.ts", "src/cart.spec.jsx", "src/__tests__/cart.js", "test/cart.mjs", "test.js"),
        *("test/helpers/format.test.js", "cart_test.go", "tests/cart.rs", "tests/all/main.rs"),
        *("tests/cart.c", "src/cart_test.cc", "src/CartTest.cpp", "test_cart.c", "spec/cart_spec.rb"),
    ],
)
def test_files_that_a_runner_collects_are_tests(path):
    assert is_test_file(path)


@pytest.mark.parametrize(
    "path",
    [
        *(
            "tests/conftest.py",
            "tests/helpers.py",
            "shop/latest.py",
            "tests/test_data.json",
            "src/contest.ts",
        ),
        *("test/fixtures/cart.js", "test/types.d.ts", "testdata/cart_test.go", "tests/common/mod.rs"),
        *("tests/check.h", "src/latest.c", "spec/spec_helper.rb"),
    ],
)
def test_helpers_and_lookalikes_are_not(path):
    assert not is_test_file(path)


def test_language_goes_by_suffix_in_any_case():
    found = [language_of(path) for path in ("a.PY", "a.d.ts", "a.h", "go", "Makefile", "a.py/b")]
    assert found == ["python", "typescript", "cpp", None, None, None]


def test_prose_is_inert_unless_code_may_read_it():
    assert all(map(is_inert, ["README.md", "docs/intro.txt", "LICENSE-MIT", ".github/workflows/ci.yml"]))
    assert not any(
        map(
            is_inert,
            ["requirements.txt", "docs/requirements.txt", "tests/a.md", "app/prompts/a.md", "shop/mail.md"],
        )
    )
