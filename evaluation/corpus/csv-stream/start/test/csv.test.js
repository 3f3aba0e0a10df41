import assert from "node:assert/strict";
import { test } from "node:test";
import { CsvReader } from "../src/csv.js";

test("reads plain and quoted fields", () => {
  const reader = new CsvReader();
  assert.deepEqual(reader.push(Buffer.from('a,b\n"x,y",z')), [["a", "b"]]);
  assert.deepEqual(reader.end(), [["x,y", "z"]]);
});
