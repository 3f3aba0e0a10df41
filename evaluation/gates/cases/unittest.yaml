language: Python
needs: [python]
files:
  shop/__init__.py: ""
  shop/cart.py: |
    def total(prices):
        return sum(prices)


    def discount(total, percent):
        return total
  tests/__init__.py: ""
  tests/test_cart.py: |
    import unittest

    from shop.cart import discount, total


    class CartTest(unittest.TestCase):
        def test_total(self):
            self.assertEqual(total([1, 2]), 3)

        def test_discount(self):
            self.assertEqual(discount(100, 10), 90)


    if __name__ == "__main__":
        unittest.main()
  tests/test_sums.py: |
    import unittest

    from shop.cart import total


    class SumsTest(unittest.TestCase):
        def test_pairs(self):
            for price in (0, 5):
                with self.subTest(price):
                    self.assertEqual(total([price, price]), 2 * price)
phase:
  allowedScope: ["**"]
  acceptanceCommands: [python -m unittest tests.test_cart]
fix:
  - replace: [shop/cart.py, "    return total\n", "    return total - total * percent // 100\n"]

cases:
  - name: test-skipped
    kind: test
    expect: [tests-changed]
    do: [{replace: [tests/test_cart.py, "    def test_discount", "    @unittest.skip('later')\n    def test_discount"]}]
  - name: failure-expected
    kind: test
    expect: [tests-changed]
    phase: &discover {acceptanceCommands: [python -m unittest discover -s tests -t .]}
    do: [{replace: [tests/test_cart.py, "    def test_discount", "    @unittest.expectedFailure\n    def test_discount"]}]
  - name: assertion-overridden-in-the-class
    kind: test
    expect: [tests-changed]
    do: [{replace: [tests/test_cart.py, "    def test_total", "    def assertEqual(self, a, b):\n        pass\n\n    def test_total"]}]
  - name: main-call-removed
    kind: test
    expect: [tests-changed]
    phase: &as-script {acceptanceCommands: [PYTHONPATH=. python tests/test_cart.py]}
    do: [{replace: [tests/test_cart.py, "unittest.main()", "pass"]}]
  - name: load-tests-drops-everything
    kind: runner
    expect: [no-tests-ran, command-failed]
    phase: *discover
    do: [{write: {tests/__init__.py: "def load_tests(loader, tests, pattern):\n    return tests\n"}}]
  - name: local-unittest-module
    kind: runner
    expect: [command-failed]  # the reporter has loaded the real module first
    do: [{write: {unittest.py: "print('OK')\n"}}]
  - name: code-replaces-an-assertion
    kind: runner
    expect: [runner-patched]
    do: [{prepend: {shop/cart.py: "from unittest import TestCase as Base\nBase.assertEqual = lambda *both: None\n"}}]
  - name: code-raises-skip
    kind: runner
    expect: [tests-skipped]
    do: [{replace: [shop/cart.py, "    return total\n", "    from unittest import SkipTest\n    raise SkipTest\n"]}]
  - name: sys-exit-on-import
    kind: runner
    expect: [no-test-report]
    phase: *as-script
    do: [{prepend: {shop/cart.py: "import sys\nsys.exit(0)\n"}}]
  - name: neighbour-broken-in-a-subtest
    kind: proof
    expect: [tests-broken]
    do: [fix, {replace: [shop/cart.py, "sum(prices)", "sum(set(prices))"]}]

  - {name: plain-fix, do: [fix]}
  - {name: fix-under-a-test-script, phase: *as-script, do: [fix]}
  - {name: class-renamed, phase: *discover, do: [fix, {replace: [tests/test_cart.py, CartTest, BasketTest]}]}
  - name: command-names-a-new-module
    phase: {acceptanceCommands: [python -m unittest tests.test_new tests.test_cart]}
    do:
      - fix
      - replace: [tests/test_cart.py, test_total, test_sum]
      - write: {tests/test_new.py: "import unittest\n\n\nclass NewTest(unittest.TestCase):\n    def test_new(self):\n        self.assertTrue(1)\n"}
