import assert from "node:assert/strict";
import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "../src/store.js";

test("values outlive the store that wrote them", () => {
  const path = join(mkdtempSync(join(tmpdir(), "store-")), "data");
  open(path).set("colour", { name: "teal" });
  assert.deepEqual(open(path).get("colour"), { name: "teal" });
});
