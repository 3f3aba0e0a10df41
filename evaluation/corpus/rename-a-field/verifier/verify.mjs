import assert from "node:assert/strict";
import { test } from "node:test";
import { listMembers, updateMember } from "./src/api.js";
import { mailMerge } from "./src/mail/merge.js";
import { createMember, greeting } from "./src/member.js";
import { load, save } from "./src/storage.js";

const member = (id, displayName) => createMember({ id, displayName, team: "Reds" });
const sent = (response) => JSON.parse(JSON.stringify(response));

test("a member has the new name only", () => {
  assert.equal(member(1, " Ann ").displayName, "Ann");
  assert.equal("name" in member(1, "Ann"), false);
  assert.equal(greeting(member(1, "Ann")), "Hello Ann of Reds");
  assert.throws(() => createMember({ id: 1, name: "Ann", team: "Reds" }));
});

test("files are read and written as before", () => {
  const file = { version: 1, members: [{ id: 1, name: "Ann", team: { name: "Reds" } }] };
  assert.deepEqual(load(JSON.stringify(file)), [member(1, "Ann")]);
  assert.deepEqual(JSON.parse(save([member(1, "Ann")])), file);
});

test("the list has the old keys, and sorts by the old name", () => {
  const members = [member(1, "Zed"), member(2, "Ann"), member(3, "Moe")];
  const { body } = sent(listMembers(members, { sort: "name" }));
  assert.deepEqual(
    body.map(({ id }) => id),
    [2, 3, 1],
  );
  assert.deepEqual(body[0], { id: 2, name: "Ann", team: "Reds" });
  assert.equal(listMembers(members, { sort: "displayName" }).status, 400);
});

test("an update takes the old key, and is audited in the old words", () => {
  const [ann, audit] = [member(1, "Ann"), []];
  updateMember(ann, { displayName: "Ignored" }, audit);
  updateMember(ann, { name: "Anna" }, audit);
  assert.deepEqual(ann, member(1, "Anna"));
  assert.deepEqual(audit, ["member 1: name changed from Ann to Anna"]);
});

test("letters that customers wrote come out the same", () => {
  assert.equal(
    mailMerge("%name% of %team.name%, %displayName%", member(1, "Ann")),
    "Ann of Reds, %displayName%",
  );
});
