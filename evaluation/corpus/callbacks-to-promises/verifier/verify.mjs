import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { runMaintenance } from "./src/maintenance.js";
import { Store } from "./src/store.js";
import { transfer } from "./src/transfer.js";

async function bank(balances) {
  const store = new Store();
  for (const [key, balance] of Object.entries(balances)) await store.put(key, { balance });
  return store;
}

test("the store answers with promises", async () => {
  const store = await bank({ bob: 1, ann: 2 });
  assert.deepEqual(await store.keys(), ["ann", "bob"]);
  assert.deepEqual([await store.remove("bob"), await store.remove("bob")], [true, false]);
  await assert.rejects(store.get("bob"), { code: "NOT_FOUND" });
});

test("no callback is called any more", async () => {
  const store = await bank({ ann: 2 });
  let called = false;
  await store.get("ann", () => (called = true));
  await sleep(5);
  assert.equal(called, false);
});

test("a record is copied when put is called", async () => {
  const store = new Store();
  const record = { balance: 1 };
  const stored = store.put("ann", record);
  record.balance = 2;
  await stored;
  assert.deepEqual(await store.get("ann"), { balance: 1 });
});

test("a transfer opens an account, and is undone if it cannot arrive", async () => {
  const store = await bank({ ann: 10, ice: 0 });
  store.freeze("ice");
  assert.equal(await transfer(store, "ann", "new", 3), 7);
  await assert.rejects(transfer(store, "ann", "ice", 3), { code: "FROZEN" });
  await assert.rejects(transfer(store, "ann", "new", 8), { code: "TOO_POOR" });
  await transfer(store, "ann", "ann", 2);
  assert.deepEqual(
    [await store.get("ann"), await store.get("new")],
    [{ balance: 7 }, { balance: 3 }],
  );
});

test("plugins run in turn", async () => {
  const report = await runMaintenance(await bank({ a: 0, b: 5, c: 0 }), [
    "count",
    "sweep",
    "count",
  ]);
  assert.deepEqual(report, ["count: 3", "sweep: 2", "count: 1"]);
});

test("a failing plugin is reported, and a missing one rejects", async () => {
  const store = await bank({ a: 0, b: 0, c: 0 });
  store.freeze("b");
  assert.deepEqual(await runMaintenance(store, ["sweep", "count"]), [
    "sweep failed: FROZEN",
    "count: 2",
  ]);
  await assert.rejects(runMaintenance(store, ["absent"]));
});
