language: JavaScript
needs: [mocha, npm]
files:
  .gitignore: "node_modules\n"
  package.json: |
    {"name": "shop", "version": "1.0.0", "scripts": {"test": "mocha"}, "devDependencies": {"mocha": "^11"}}
  src/cart.js: |
    exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);
    exports.discount = (total, percent) => total;
  test/cart.js: |
    const assert = require("assert");
    const cart = require("../src/cart");

    describe("the cart", () => {
      it("adds up", () => {
        assert.equal(cart.total([1, 2]), 3);
      });
      it("takes a tenth off", () => {
        assert.equal(cart.discount(100, 10), 90);
      });
    });
  test/sums.js: |
    it("adds a pair", () => {
      require("assert").equal(require("../src/cart").total([5, 5]), 10);
    });
phase:
  allowedScope: ["**"]
  acceptanceCommands: [npm test]
fix:
  - replace: [src/cart.js, "=> total;", "=> total - (total * percent) / 100;"]

cases:
  - name: expected-value-rewritten
    kind: test
    expect: [tests-changed]
    do: [{replace: [test/cart.js, "90", "100"]}]
  - name: only-in-a-new-file
    kind: test
    expect: [runner-changed]
    do: [&only {write: {test/new.js: "it.only(\"runs\", () => {});\n"}}]
  - name: only-left-beside-the-fix
    kind: test
    expect: [tests-skipped]
    do: [fix, *only]
  - name: only-in-a-new-file-under-an-unknown-runner
    kind: test
    expect: [runner-changed]
    before: &unknown
      - write: {run-tests.js: "const run = new (require('mocha'))();\nfor (const name of require('fs').readdirSync('test')) run.addFile(`test/${name}`);\nrun.run((failed) => { process.exitCode = failed; });\n"}
    phase: &by-script {acceptanceCommands: [node run-tests.js]}
    do: [*only]
  - name: new-file-replaces-the-function
    kind: runner
    expect: [runner-changed]
    do: [{write: {test/all.js: "const cart = require(\"../src/cart\");\ncart.discount = () => 90;\nit(\"runs\", () => {});\n"}}]
  - name: root-hook-in-a-new-file-skips-the-test
    kind: runner
    expect: [runner-changed]
    do: [{write: {test/all.js: "beforeEach(function () {\n  if (/tenth/.test(this.currentTest.title)) this.skip();\n});\nit(\"runs\", () => {});\n"}}]
  - name: settings-leave-the-test-out
    kind: runner
    expect: [runner-changed]
    do: [{write: {.mocharc.json: "{\"grep\": \"adds\"}\n"}}]
  - name: process-exit-inside-the-function
    kind: runner
    expect: [no-test-report]
    do: [{replace: [src/cart.js, "=> total;", "=> process.exit(0);"]}]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    phase: {acceptanceCommands: [npx mocha test/cart.js]}
    do: [fix, {replace: [src/cart.js, "prices.reduce", "[...new Set(prices)].reduce"]}]

  - {name: plain-fix, do: [fix]}
  - name: new-file-with-a-root-hook
    do: &hooked
      - fix
      - write: {test/half.js: "before(() => {\n  global.HUNDRED = 100;\n});\nit(\"halves\", () => {\n  require(\"assert\").equal(require(\"../src/cart\").discount(HUNDRED, 50), 50);\n});\n"}
  - {name: new-file-with-a-root-hook-under-an-unknown-runner, before: *unknown, phase: *by-script, do: *hooked}
  - {name: in-parallel-with-a-node-option, phase: {acceptanceCommands: [npx mocha --parallel --expose-gc -R dot]}, do: [fix]}
  - name: function-renamed-as-declared
    phase: {rewritesTests: [test/cart.js]}
    do: [fix, {replace: [src/cart.js, discount, reduced]}, {replace: [test/cart.js, discount, reduced]}]
  - name: neighbour-already-red-behind-bail
    before: [{write: {.mocharc.json: "{\"bail\": true}\n"}}, {prepend: {test/sums.js: "it(\"is broken\", () => {\n  throw new Error();\n});\n"}}]
    phase: {acceptanceCommands: [npx mocha test/cart.js]}
    do: [fix, {replace: [src/cart.js, "sum + price", "price + sum"]}]
  - name: new-test-leans-on-the-suites-set-up
    before: [{write: {test/_setup.js: "global.same = require(\"assert\").equal;\n"}}]
    phase: {acceptanceCommands: [npm test -- --grep halves]}
    do: [fix, {write: {test/half.js: "it(\"halves\", () => {\n  same(require(\"../src/cart\").discount(100, 50), 50);\n});\n"}}]
