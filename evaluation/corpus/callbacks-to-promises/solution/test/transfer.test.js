import assert from "node:assert/strict";
import { test } from "node:test";
import { Store } from "../src/store.js";
import { transfer } from "../src/transfer.js";

test("money moves", async () => {
  const store = new Store();
  await store.put("ann", { balance: 10 });
  assert.equal(await transfer(store, "ann", "bob", 4), 6);
});
