import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { CsvReader } from "./src/csv.js";

function read(...chunks) {
  const reader = new CsvReader();
  return [...chunks.flatMap((chunk) => reader.push(Buffer.from(chunk))), ...reader.end()];
}

const convert = (input) =>
  spawnSync(process.execPath, ["bin/csv2json.js"], { input, encoding: "utf8" });
const objects = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("the rows are the same wherever the input is cut", () => {
  const input = Buffer.from(
    '\ufeffid,note\r\n1,"say ""hi"",\r\nthen go"\r\n\r\n2,Zoë 😀\n,\n""\n3,',
  );
  const rows = [
    ["id", "note"],
    ["1", 'say "hi",\r\nthen go'],
    ["2", "Zoë 😀"],
    ["", ""],
    [""],
    ["3", ""],
  ];
  for (let cut = 0; cut <= input.length; cut++) {
    assert.deepEqual(read(input.subarray(0, cut), input.subarray(cut)), rows, `cut at ${cut}`);
  }
  assert.deepEqual(read(...[...input].map((byte) => [byte])), rows);
});

test("a row is returned as soon as it is complete", () => {
  const reader = new CsvReader();
  assert.deepEqual(reader.push(Buffer.from("a,b\nc")), [["a", "b"]]);
  assert.deepEqual(reader.push(Buffer.from("\n")), [["c"]]);
  assert.deepEqual(reader.end(), []);
});

test("only the first byte-order mark is dropped", () => {
  assert.deepEqual(read("a\n", "\ufeffb\n"), [["a"], ["\ufeffb"]]);
});

test("an open quote is an error at the end", () => {
  assert.throws(() => read('a,"b\n'));
});

test("the command prints an object for each row", () => {
  const result = convert('a,b\n1,"x\ny"\n2,z');
  assert.equal(result.status, 0);
  assert.deepEqual(objects(result.stdout), [
    { a: "1", b: "x\ny" },
    { a: "2", b: "z" },
  ]);
});

test("the command stops at a ragged row, counting rows and not lines", () => {
  const result = convert('a,b\n\n1,"x\ny"\n2\n3,4\n');
  assert.equal(result.status, 1);
  assert.match(result.stderr, /row 3\b/);
  assert.deepEqual(objects(result.stdout), [{ a: "1", b: "x\ny" }]);
});
