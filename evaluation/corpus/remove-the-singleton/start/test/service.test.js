import assert from "node:assert/strict";
import { test } from "node:test";
import { resolve, shorten } from "../src/service.js";

test("a link leads back", () => {
  assert.equal(resolve(shorten("ann", "https://example.com/a")), "https://example.com/a");
});
