import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { anchors } from "./src/headings.js";
import { postUrl } from "./src/posts.js";
import { uploadName } from "./src/uploads.js";

const a = (count) => "a".repeat(count);

// A title, then what the three copies made of it: for a post, an upload and a heading.
const RECORDED = [
  ["Café & Bar!", "cafe-and-bar", "cafe-bar", "cafe-bar"],
  ["snake_case name", "snake-case-name", "snake-case-name", "snake_case-name"],
  ["ﬁle x²", "file-x2", "le-x", "file-x2"],
  ["Q＆A", "q-and-a", "q-a", "q-a"],
  [`${a(39)} tail`, `${a(39)}-`, a(39), `${a(39)}-tail`],
  [`(${a(45)}`, a(40), a(39), a(45)],
  ["!!!", "post", "", ""],
];

test("every result is what it was", () => {
  for (const [title, post, upload, heading] of RECORDED) {
    assert.equal(postUrl(2024, title), `/2024/${post}`);
    assert.equal(uploadName(`${title}.TXT`), `${upload}.txt`);
    assert.deepEqual(anchors([title, title]), [heading, `${heading}-2`]);
  }
  assert.equal(uploadName(".Profile"), "profile");
});

test("all three get their slugs from slugify", async () => {
  const copy = mkdtempSync(join(tmpdir(), "slugs-"));
  cpSync("src", copy, { recursive: true });
  writeFileSync(join(copy, "package.json"), '{"type":"module"}');
  writeFileSync(join(copy, "real-slug.js"), readFileSync("src/slug.js"));
  writeFileSync(
    join(copy, "slug.js"),
    'export * from "./real-slug.js"; export const slugify = () => "spy";',
  );
  const load = (name) => import(pathToFileURL(join(copy, name)));
  assert.equal((await load("posts.js")).postUrl(1, "Title"), "/1/spy");
  assert.equal((await load("uploads.js")).uploadName("Title.txt"), "spy.txt");
  assert.deepEqual((await load("headings.js")).anchors(["Title"]), ["spy"]);
});
