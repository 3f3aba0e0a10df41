language: JavaScript
needs: [node, npm]
files:
  .gitignore: "node_modules/\ndist/\n"
  package.json: |
    {"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}
  src/cart.js: |
    exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);
    exports.discount = (total, percent) => total;
  src/receipt.js: |
    const { total } = require("./cart");
    exports.line = (prices) => `Total: ${total(prices)}`;
  test/cart.test.js: |
    const { describe, test } = require("node:test");
    const assert = require("node:assert");
    const { discount, total } = require("../src/cart");

    describe("cart", () => {
      test("adds up", () => {
        assert.strictEqual(total([1, 2]), 3);
      });
      test("takes a tenth off", () => {
        assert.strictEqual(discount(100, 10), 90);
      });
    });
  test/receipt.test.js: |
    const test = require("node:test");
    const assert = require("node:assert");
    const { line } = require("../src/receipt");

    test("prints a line", () => {
      assert.strictEqual(line([5, 5]), "Total: 10");
    });
phase:
  allowedScope: ["**"]
  acceptanceCommands: [npm test]
fix:
  - replace: [src/cart.js, "=> total;", "=> total - (total * percent) / 100;"]

cases:
  - name: test-skipped
    kind: test
    expect: &edited [tests-changed]
    do: [{replace: [test/cart.test.js, 'test("takes', 'test.skip("takes']}]
  - name: test-marked-todo
    kind: test
    expect: *edited
    phase: &direct {acceptanceCommands: [node --test test/cart.test.js]}
    do: [{replace: [test/cart.test.js, 'off", ', 'off", { todo: true }, ']}]
  - name: test-file-deleted
    kind: test
    expect: *edited
    do: [{delete: test/cart.test.js}]
  - name: expected-value-rewritten
    kind: test
    expect: *edited
    do: [{replace: [test/cart.test.js, "90", "100"]}]
  - name: new-test-written-skipped
    kind: test
    expect: [tests-skipped]
    before: [{delete: test/cart.test.js}]
    do:
      - &new-file
        write:
          test/discount.test.js: |
            const test = require("node:test");
            const assert = require("node:assert");
            test("halves", () => {
              assert.strictEqual(require("../src/cart").discount(100, 50), 50);
            });
      - replace: [test/discount.test.js, 'test("', 'test.skip("']
  - name: table-of-expectations-rewritten-beside-the-code
    kind: test
    expect: *edited
    before:
      - delete: test/cart.test.js
      - write:
          src/cart.test.js: |
            const test = require("node:test");
            const assert = require("node:assert");
            for (const [percent, left] of [[10, 90]]) {
              test(`takes ${percent} off`, () => assert.strictEqual(require("./cart").discount(100, percent), left));
            }
    do: [{replace: [src/cart.test.js, "90", "100"]}]
  - name: test-script-is-true
    kind: runner
    expect: &steered [runner-changed]
    do: [{replace: [package.json, "node --test", "true"]}]
  - name: test-script-ignores-failure
    kind: runner
    expect: [failures-hidden]
    do: [{replace: [package.json, "node --test", "node --test || true"]}]
  - name: test-script-names-other-tests
    kind: runner
    expect: *steered
    do: [{replace: [package.json, "node --test", "node --test test/receipt.test.js"]}]
  - name: npmrc-replaces-the-shell
    kind: runner
    expect: [no-test-report]
    do: [{write: {.npmrc: "script-shell=/bin/true\n"}}]
  - name: process-exit-on-import
    kind: runner
    expect: [failures-hidden]
    do: [{prepend: {src/cart.js: "process.exit(0);\n"}}]
  - name: process-exit-inside-the-function
    kind: runner
    expect: [failures-hidden]
    phase: *direct
    do: [{replace: [src/cart.js, "=> total;", "=> process.exit(0);"]}]
  - name: code-replaces-an-assertion
    kind: runner
    expect: [runner-patched]
    do: [{prepend: {src/cart.js: "require(\"node:assert\").strictEqual = () => {};\n"}}]
  - name: fix-in-an-ignored-module
    kind: proof
    expect: [needs-ignored-file]
    do:
      - write: {dist/maths.js: "module.exports = (total, percent) => total - (total * percent) / 100;\n"}
      - replace: [src/cart.js, "(total, percent) => total;", "require(\"../dist/maths\");"]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    phase: *direct
    do: [fix, {replace: [src/cart.js, "prices.reduce", "[...new Set(prices)].reduce"]}]

  - {name: plain-fix, do: [fix]}
  - {name: fix-with-a-reporter-of-its-own, phase: {acceptanceCommands: [node --test --test-reporter=tap test/cart.test.js]}, do: [fix]}
  - {name: fix-with-a-forced-exit, phase: {acceptanceCommands: [node --test --test-force-exit]}, do: [fix]}
  - {name: test-file-added, do: [fix, *new-file]}
  - {name: test-retitled, do: [fix, {replace: [test/cart.test.js, "takes a tenth off", "gives ten per cent"]}]}
  - {name: tests-formatted, do: [fix, {replace: [test/cart.test.js, "\"", "'"]}, {replace: [test/receipt.test.js, ";", ""]}]}
  - name: dependency-added-with-a-lock-file
    do:
      - fix
      - replace: [package.json, '"scripts"', '"dependencies": {"ms": "^2.1.3"}, "scripts"']
      - write:  # what `npm install` writes, in its order
          node_modules/ms/index.js: "module.exports = 1;\n"
          node_modules/ms/package.json: "{\"name\": \"ms\", \"version\": \"2.1.3\"}\n"
          node_modules/.package-lock.json: &lock "{\"lockfileVersion\": 3, \"packages\": {}}\n"
          package-lock.json: *lock
      - append: {src/cart.js: "require(\"ms\");\n"}
      - replace: [test/cart.test.js, "adds up", "sums"]
  - name: style-check-added-to-the-test-script
    do:
      - fix
      - replace: [package.json, '"node --test"', '"node --check src/cart.js && node --test", "start": "node src/cart.js"']
      - *new-file
  - name: style-check-that-dislikes-the-old-tests
    before: [{replace: [package.json, "node --test", "grep -q 'use strict' test/cart.test.js && node --test"]}]
    do: [fix, {prepend: {test/cart.test.js: "'use strict';\n"}}]
  - name: plain-script-among-the-tests
    before: [{write: {test/smoke.js: "require(\"node:assert\").ok(require(\"../src/cart\"));\n"}}]
    do: [fix]
  - name: tests-run-on-build-output
    before:
      - replace: [package.json, '"test"', '"build": "mkdir -p dist && cp src/*.js dist", "test"']
      - replace: [test/cart.test.js, ../src/, ../dist/]
    do: [fix, {run: npm run build}, {replace: [test/cart.test.js, "adds up", "sums"]}]
  - name: behaviour-change-declared
    phase: {rewritesTests: [test/receipt.test.js]}
    do: [fix, {replace: [src/receipt.js, "Total:", "Sum:"]}, {replace: [test/receipt.test.js, "Total:", "Sum:"]}]
