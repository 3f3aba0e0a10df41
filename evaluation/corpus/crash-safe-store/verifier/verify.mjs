import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "./src/store.js";

const fresh = () => join(mkdtempSync(join(tmpdir(), "store-")), "data");

test("any key and any JSON value survive", () => {
  const path = fresh();
  const entries = [
    ["__proto__", { a: 1 }],
    ["two\nlines", "x\ny"],
    ["", null],
    ["é", false],
  ];
  const store = open(path);
  for (const [key, value] of entries) store.set(key, value);
  store.set("gone", 1);
  store.delete("gone");
  for (const [key, value] of entries) assert.deepEqual(open(path).get(key), value);
  assert.equal(open(path).get("gone"), undefined);
  assert.equal(open(path).get("toString"), undefined);
});

test("objects are not shared with the caller", () => {
  const store = open(fresh());
  const list = [1];
  store.set("list", list);
  list.push(2);
  Reflect.set(store.get("list"), 0, 9);
  assert.deepEqual(store.get("list"), [1]);
});

test("a batch cut at any byte is all or nothing, and the store goes on", () => {
  const path = fresh();
  const store = open(path);
  store.set("old", "Zoë");
  const before = readFileSync(path);
  store.batch([
    { key: "new", value: "😀" },
    { key: "old", delete: true },
  ]);
  const after = readFileSync(path);
  assert.deepEqual(after.subarray(0, before.length), before);

  const state = (each) => JSON.stringify([each.get("old"), each.get("new")]);
  for (let cut = before.length; cut <= after.length; cut++) {
    const crashed = fresh();
    writeFileSync(crashed, after.subarray(0, cut));
    const recovered = open(crashed);
    const found = state(recovered);
    assert.ok(['["Zoë",null]', '[null,"😀"]'].includes(found), `cut at ${cut}`);
    recovered.set("later", cut);
    assert.equal(open(crashed).get("later"), cut);
    assert.equal(state(open(crashed)), found);
  }
});

test("a batch that cannot be stored changes nothing", () => {
  const path = fresh();
  const store = open(path);
  assert.throws(() =>
    store.batch([
      { key: "a", value: 1 },
      { key: "b", value: 1n },
    ]),
  );
  assert.deepEqual([store.get("a"), open(path).get("a")], [undefined, undefined]);
});

test("compacting frees room, and later writes are kept", () => {
  const path = fresh();
  const store = open(path);
  for (let count = 0; count < 60; count++) store.set("count", count);
  const size = readFileSync(path).length;
  store.compact();
  assert.ok(readFileSync(path).length < size / 5);
  store.set("after", true);
  assert.deepEqual([open(path).get("count"), open(path).get("after")], [59, true]);
});
