import assert from "node:assert/strict";
import { test } from "node:test";
import { priceOrder } from "../src/order.js";
import { receipt } from "../src/receipt.js";

test("a small order pays for postage", () => {
  assert.equal(priceOrder({ mug: 1 }).postage, 4.35);
  assert.match(receipt(priceOrder({ mug: 1 })), /Total \$12\.55/);
});
