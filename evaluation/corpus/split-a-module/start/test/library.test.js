import assert from "node:assert/strict";
import { test } from "node:test";
import { addBook, giveBack, lend, owed, reset } from "../src/library.js";

test("a late book costs a fine", () => {
  reset();
  const id = addBook("Emma");
  lend(id, "ann", 0);
  giveBack(id, 16);
  assert.equal(owed("ann", 30), 20);
});
