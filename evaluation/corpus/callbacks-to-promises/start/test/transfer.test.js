import assert from "node:assert/strict";
import { test } from "node:test";
import { Store } from "../src/store.js";
import { transfer } from "../src/transfer.js";

test("money moves", (t, done) => {
  const store = new Store();
  store.put("ann", { balance: 10 }, () => {
    transfer(store, "ann", "bob", 4, (error, left) => {
      assert.equal(left, 6);
      done(error);
    });
  });
});
