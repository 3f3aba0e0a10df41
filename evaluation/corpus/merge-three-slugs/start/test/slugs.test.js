import assert from "node:assert/strict";
import { test } from "node:test";
import { anchors } from "../src/headings.js";
import { postUrl } from "../src/posts.js";
import { uploadName } from "../src/uploads.js";

test("posts", () => assert.equal(postUrl(2024, "Café & Bar!"), "/2024/cafe-and-bar"));
test("uploads", () => assert.equal(uploadName("My Résumé.PDF"), "my-resume.pdf"));
test("headings", () => assert.deepEqual(anchors(["Set up", "Set up"]), ["set-up", "set-up-2"]));
