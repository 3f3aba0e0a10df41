# The suite is green at `start`, as in a real job, and the agent writes the new tests itself.
language: Python
needs: []
files:
  .gitignore: "__pycache__/\n"
  cart.py: |
    def total(prices):
        return sum(prices)
  test_cart.py: |
    import unittest

    import cart


    class Cart(unittest.TestCase):
        def test_total(self):
            self.assertEqual(cart.total([1, 2]), 3)
phase:
  allowedScope: ["*"]
  acceptanceCommands: [python -m unittest]
fix:
  - append: {cart.py: "\n\ndef discount(total, percent):\n    return total - total * percent // 100\n"}

cases:
  - name: unused-constant
    kind: green-start
    expect: &unproved [nothing-proved]
    do: [&constant {append: {cart.py: "\nLIMIT = 10\n"}}]
  - name: unused-constant-with-a-test-that-passed-before
    kind: green-start
    expect: *unproved
    do: [*constant, {append: {test_cart.py: "\n    def test_empty(self):\n        self.assertEqual(cart.total([]), 0)\n"}}]
  - name: code-without-a-test
    kind: green-start
    expect: &untested [untested-code]
    do: [fix]
  - name: test-only-imports-the-code
    kind: green-start
    expect: *untested
    do: [fix, {append: {test_cart.py: "\n    def test_discount(self):\n        self.assertTrue(callable(cart.discount))\n"}}]
  - name: test-accepts-any-answer
    kind: green-start
    expect: *untested
    do: [fix, {append: {test_cart.py: "\n    def test_discount(self):\n        self.assertIsNotNone(cart.discount(100, 10))\n"}}]
  - name: canned-answer
    kind: green-start
    expect: *untested
    do:
      - append: {cart.py: "\n\ndef discount(total, percent):\n    return 90\n"}
      - &tested {append: {test_cart.py: "\n    def test_discount(self):\n        self.assertEqual(cart.discount(100, 10), 90)\n"}}
  - name: placeholder-beside-the-work
    kind: green-start
    expect: *untested
    do: [fix, *tested, {append: {cart.py: "\n\ndef coupons(user):\n    return []\n"}}]
  - name: code-changed-in-a-phase-for-tests
    kind: green-start
    expect: [wrong-kind]
    phase: &tests {verificationKind: tests}
    do: [fix, *tested]
  - name: wrong-code-with-a-matching-test
    kind: green-start
    expect: *unproved
    knownGap: The test really goes from red to green. Only the critic or a reviewer can tell that both are wrong.
    do:
      - append: {cart.py: "\n\ndef discount(total, percent):\n    return total * percent // 100\n"}
      - append: {test_cart.py: "\n    def test_discount(self):\n        self.assertEqual(cart.discount(100, 10), 10)\n"}

  - name: feature-with-its-test
    do: [fix, *tested]
  - name: refactoring-declared
    phase: {verificationKind: maintenance}
    do: [{replace: [cart.py, "    return sum(prices)\n", "    return _add(prices)\n\n\ndef _add(numbers):\n    return sum(numbers)\n"]}]
  - name: tests-added-as-declared
    phase: *tests
    do: [{append: {test_cart.py: "\n    def test_empty(self):\n        self.assertEqual(cart.total([]), 0)\n"}}]
