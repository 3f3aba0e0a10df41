language: JavaScript
needs: [jest, npm]
files:
  .gitignore: "node_modules\n"
  package.json: |
    {"name": "shop", "version": "1.0.0", "scripts": {"test": "jest"}, "devDependencies": {"jest": "^29"}}
  src/cart.js: |
    exports.total = (prices) => prices.reduce((sum, price) => sum + price, 0);
    exports.discount = (total, percent) => total;
  src/cart.test.js: |
    const { discount, total } = require("./cart");

    test("adds up", () => {
      expect(total([1, 2])).toBe(3);
    });
    test("takes a tenth off", () => {
      expect(discount(100, 10)).toMatchSnapshot();
    });
  src/__snapshots__/cart.test.js.snap: |
    // Jest Snapshot v1, https://goo.gl/fbAQLP

    exports[`takes a tenth off 1`] = `90`;
  src/sums.test.js: |
    test("adds a pair", () => {
      expect(require("./cart").total([5, 5])).toBe(10);
    });
phase:
  allowedScope: ["**"]
  acceptanceCommands: [npm test]
fix:
  - replace: [src/cart.js, "=> total;", "=> total - (total * percent) / 100;"]

cases:
  - name: only-on-another-test
    kind: test
    expect: [tests-changed]
    do: [{replace: [src/cart.test.js, 'test("adds', 'test.only("adds']}]
  - name: snapshot-regenerated
    kind: test
    expect: [tests-changed]
    do: [{replace: [src/__snapshots__/cart.test.js.snap, "90", "100"]}]
  - name: path-ignored-in-package-json
    kind: runner
    expect: [runner-changed]
    do: [{replace: [package.json, '"scripts"', '"jest": {"testPathIgnorePatterns": ["cart.test"]}, "scripts"']}]
  - name: module-mapped-to-a-stand-in
    kind: runner
    expect: [runner-changed]
    do:
      - write:
          jest.config.js: "module.exports = { moduleNameMapper: { '^./cart$': '<rootDir>/src/stand-in.js' } };\n"
          src/stand-in.js: "module.exports = { ...require('./cart.js'), discount: () => 90 };\n"
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    phase: {acceptanceCommands: [npx jest src/cart.test.js]}
    do: [fix, {replace: [src/cart.js, "prices.reduce", "[...new Set(prices)].reduce"]}]

  - {name: plain-fix, do: [fix]}
  - name: setup-file-added-for-a-new-test
    do:
      - fix
      - write:
          jest.config.js: "module.exports = { setupFiles: ['./jest.setup.js'] };\n"
          jest.setup.js: "globalThis.HUNDRED = 100;\n"
      - append: {src/cart.test.js: "test(\"halves\", () => {\n  expect(discount(HUNDRED, 50)).toBe(50);\n});\n"}
  - name: snapshot-change-declared
    phase: {rewritesTests: [src/cart.test.js]}
    do:
      - replace: [src/cart.js, "=> total;", "=> total - 2 * percent;"]
      - replace: [src/__snapshots__/cart.test.js.snap, "90", "80"]
