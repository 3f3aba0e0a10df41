import assert from "node:assert/strict";
import { test } from "node:test";
import { createMember, greeting } from "../src/member.js";
import { load, save } from "../src/storage.js";

const ann = createMember({ id: 1, displayName: " Ann ", team: "Reds" });

test("greets", () => assert.equal(greeting(ann), "Hello Ann of Reds"));
test("saves and loads", () => assert.deepEqual(load(save([ann])), [ann]));
