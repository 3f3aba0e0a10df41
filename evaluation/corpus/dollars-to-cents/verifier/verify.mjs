import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pointsFor } from "./src/club/points.js";
import { discount, priceOrder, shipping } from "./src/order.js";
import { money, receipt } from "./src/receipt.js";

test("prices become exact cents", () => {
  assert.deepEqual(priceOrder({ tea: 1, mug: 1, spoon: 3 }), {
    subtotal: 3164,
    saved: 0,
    postage: 435,
    total: 3599,
  });
});

test("postage is free from fifty dollars", () => {
  assert.deepEqual([shipping(4999), shipping(5000)], [435, 0]);
});

test("a percentage stays a percentage, and rounds halves up", () => {
  assert.deepEqual(
    [discount(115, "TEN"), discount(114, "TEN"), discount(125, "TEN")],
    [12, 11, 13],
  );
});

test("a fixed coupon and its minimum are money", () => {
  assert.deepEqual(
    [discount(1639, "FIVER"), discount(1640, "FIVER"), discount(1640, "NONE")],
    [0, 500, 0],
  );
});

test("receipts read as before", () => {
  assert.equal(
    receipt(priceOrder({ mug: 2 }, "FIVER")),
    "Goods $16.40\nCoupon -$5.00\nPostage $4.35\nTotal $15.75",
  );
  assert.deepEqual([money(5), money(-5), money(123400)], ["$0.05", "-$0.05", "$1234.00"]);
});

test("points are earned as before", () => {
  assert.deepEqual(
    [{ mug: 1 }, { tea: 5 }, { pot: 3 }].map((items) => pointsFor(priceOrder(items))),
    [4, 49, 77],
  );
});

test("the owner's files are still in dollars", () => {
  assert.equal(JSON.parse(readFileSync("config/prices.json")).tea, 19.99);
  assert.equal(JSON.parse(readFileSync("config/shop.json")).shipping.fee, 4.35);
});
