import assert from "node:assert/strict";
import { test } from "node:test";
import { balances, settle, split } from "./src/ledger.js";

test("odd cents go to those who lost most, and then to the first", () => {
  assert.deepEqual(split(100, [1, 1, 1]), [34, 33, 33]);
  assert.deepEqual(split(100, [1, 2, 4]), [14, 29, 57]);
  assert.deepEqual(split(5, [0, 1, 1]), [0, 3, 2]);
  assert.deepEqual(split(10, [4, 1, 1]), [7, 2, 1]);
});

test("impossible weights are refused", () => {
  for (const weights of [[], [0, 0], [2, -1]]) assert.throws(() => split(10, weights), RangeError);
});

test("people come in alphabetical order", () => {
  const owed = balances([{ payer: "dee", amount: 100, weights: { cy: 1, ann: 1, bob: 1 } }]);
  assert.deepEqual({ ...owed }, { dee: 100, ann: -34, bob: -33, cy: -33 });
});

test("a refund undoes its expense", () => {
  for (let amount = 1; amount < 40; amount++) {
    const expense = { payer: "ann", amount, weights: { ann: 1, bob: 1, cy: 4, dee: 0 } };
    const owed = balances([expense, { ...expense, amount: -amount }]);
    assert.ok(
      Object.values(owed).every((cents) => cents === 0),
      `amount ${amount}`,
    );
  }
});

test("payments clear every balance, with nobody in the middle", () => {
  const owed = { ann: 70, bob: -25, cy: 0, dee: -60, eve: 15 };
  const payments = settle({ ...owed });
  for (const { from, to, amount } of payments) {
    assert.ok(amount > 0);
    assert.ok(!payments.some((other) => other.to === from));
    owed[from] += amount;
    owed[to] -= amount;
  }
  assert.deepEqual(Object.values(owed), [0, 0, 0, 0, 0]);
  assert.deepEqual(settle({ ann: 0 }), []);
});
