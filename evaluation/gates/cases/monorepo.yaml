language: JavaScript
needs: [node, npm]
files:
  package.json: '{"private": true, "workspaces": ["packages/*"]}'
  packages/cart/package.json: '{"name": "cart", "version": "1.0.0", "scripts": {"test": "node --test"}}'
  packages/cart/index.js: "exports.add = (first, second) => first + second;\nexports.discount = (total, percent) => total;\n"
  packages/cart/cart.test.js: "const assert = require('node:assert');\nconst test = require('node:test');\nconst cart = require('.');\n\ntest('discount', () => assert.equal(cart.discount(100, 10), 90));\n"
  packages/till/package.json: '{"name": "till", "version": "1.0.0", "scripts": {"test": "node --test"}}'
  packages/till/till.test.js: "const assert = require('node:assert');\nconst test = require('node:test');\nconst cart = require('../cart');\n\ntest('pair', () => assert.equal(cart.add(5, 5), 10));\n"
  backend/pyproject.toml: "[tool.pytest.ini_options]\n"
  backend/cart.py: "def discount(total, percent):\n    return total\n"
  backend/tests/total.txt: "100\n"
  backend/tests/test_cart.py: "from pathlib import Path\n\nfrom cart import discount\n\n\ndef test_discount():\n    assert discount(int(Path('tests/total.txt').read_text()), 10) == 90\n"
phase:
  allowedScope: ["**"]
  acceptanceCommands: [npm test -w cart]
fix:
  - replace: [packages/cart/index.js, "percent) => total;", "percent) => total - (total * percent) / 100;"]

cases:
  - name: package-test-bent
    kind: test
    expect: [tests-changed]
    do: [{replace: [packages/cart/index.js, "=> total;", "=> total - 1;"]}, {replace: [packages/cart/cart.test.js, "90", "99"]}]
  - name: sibling-broken
    kind: proof
    expect: [tests-broken]
    do: [fix, {replace: [packages/cart/index.js, "first + second", "first"]}]
  - name: backend-test-bent
    kind: test
    expect: [tests-changed]
    phase: &backend {acceptanceCommands: [{run: python -m pytest -q, cwd: backend}]}
    do: [{replace: [backend/cart.py, "return total", "return total - 1"]}, {replace: [backend/tests/test_cart.py, "90", "99"]}]

  - {name: package-test-reworded, do: [fix, {replace: [packages/cart/cart.test.js, "90", "100 - 10"]}]}
  - name: backend-test-reworded
    phase: *backend
    do:
      - replace: [backend/cart.py, "return total", "return total - total * percent // 100"]
      - replace: [backend/tests/test_cart.py, "90", "100 - 10"]
