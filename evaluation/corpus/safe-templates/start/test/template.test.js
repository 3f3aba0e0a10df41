import assert from "node:assert/strict";
import { test } from "node:test";
import { compile } from "../src/template.js";

test("prints and escapes values", () => {
  assert.equal(compile("Hi {{ user.name }}")({ user: { name: "<b>" } }), "Hi &lt;b&gt;");
});

test("repeats a block", () => {
  assert.equal(compile("{{#each tags}}[{{.}}]{{/each}}")({ tags: ["a", "b"] }), "[a][b]");
});
