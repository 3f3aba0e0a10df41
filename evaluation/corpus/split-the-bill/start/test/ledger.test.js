import assert from "node:assert/strict";
import { test } from "node:test";
import { balances, settle, split } from "../src/ledger.js";

test("shares follow the weights", () => {
  assert.deepEqual(split(900, [2, 1]), [600, 300]);
});

test("one dinner is settled with one payment", () => {
  const owed = balances([{ payer: "ann", amount: 1000, weights: { ann: 1, bob: 1 } }]);
  assert.deepEqual(settle(owed), [{ from: "bob", to: "ann", amount: 500 }]);
});
