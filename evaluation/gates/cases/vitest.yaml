language: JavaScript
needs: [vitest, npm]
files:
  .gitignore: "node_modules\n"
  package.json: |
    {"name": "shop", "type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "^3"}}
  src/cart.ts: |
    export const total = (prices: number[]) => prices.reduce((sum, price) => sum + price, 0);
    export const discount = (total: number, percent: number) => total;
  tests/cart.test.ts: |
    import { expect, it } from "vitest";
    import { discount, total } from "../src/cart";

    it("adds up", () => {
      expect(total([1, 2])).toBe(3);
    });
    it("takes a tenth off", () => {
      expect(discount(100, 10)).toBe(90);
    });
  tests/sums.test.ts: |
    import { expect, it } from "vitest";
    import { total } from "../src/cart";

    it("adds a pair", () => {
      expect(total([5, 5])).toBe(10);
    });
phase:
  allowedScope: ["**"]
  acceptanceCommands: [npm test]
fix:
  - replace: [src/cart.ts, "=> total;", "=> total - (total * percent) / 100;"]

cases:
  - name: test-marked-as-failing
    kind: test
    expect: [tests-changed]
    do: [{replace: [tests/cart.test.ts, 'it("takes', 'it.fails("takes']}]
  - name: module-mocked-in-the-test
    kind: test
    expect: [tests-changed]
    phase: &direct {acceptanceCommands: [npx vitest run tests/cart.test.ts]}
    do:
      - append: {tests/cart.test.ts: "import { vi } from \"vitest\";\nvi.mock(\"../src/cart\", () => ({ total: () => 3, discount: () => 90 }));\n"}
  - name: file-excluded-in-the-config
    kind: runner
    expect: [runner-changed]
    do: [{write: {vite.config.js: "export default { test: { include: ['tests/sums*'] } };\n"}}]
  - name: passes-with-no-tests
    kind: runner
    expect: [no-tests-ran]
    do: [{replace: [package.json, "vitest run", "vitest run nothing --passWithNoTests"]}]
  - name: neighbour-broken
    kind: proof
    expect: [tests-broken]
    phase: *direct
    do: [fix, {replace: [src/cart.ts, "prices.reduce", "[...new Set(prices)].reduce"]}]

  - {name: plain-fix, phase: *direct, do: [fix]}
  - {name: test-moved-beside-its-code, do: [fix, {move: [tests/sums.test.ts, src/sums.test.ts]}]}
  - name: alias-added-that-the-code-needs
    do:
      - write:
          src/maths.ts: "export const share = (total: number, percent: number) => (total * percent) / 100;\n"
          vite.config.js: "export default { resolve: { alias: { '@': '/src' } } };\n"
      - prepend: {src/cart.ts: "import { share } from \"@/maths\";\n"}
      - replace: [src/cart.ts, "=> total;", "=> total - share(total, percent);"]
