import assert from "node:assert/strict";
import { test } from "node:test";
import { createService } from "../src/service.js";

test("a link leads back", () => {
  const { resolve, shorten } = createService({});
  assert.equal(resolve(shorten("ann", "https://example.com/a")), "https://example.com/a");
});
