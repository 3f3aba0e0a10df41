// A reporter for `node --test`. Writes, beside itself, a JSON list of [file, name, status] and perhaps a remark.
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const CUT_OFF = "its file exited before it had ended";
// One command may run the tests of several packages, and each needs a report of its own.
const FOLDER = createHash("sha256").update(process.cwd()).digest("hex");

// Not yielded to a destination, which --test-force-exit would leave unwritten.
const save = (text) => writeFileSync(new URL(`${FOLDER}-node.json`, import.meta.url), text);
const pathOf = ({ file = "" }) => (file.startsWith("file:") ? fileURLToPath(file) : file);
const isWholeFile = (test) => test.nesting === 0 && resolve(test.name) === pathOf(test);
const placeOf = (test) => [pathOf(test), test.line, test.column, test.name].join(":");

export default async function* report(events) {
  save(""); // an earlier run of the same script must not speak for this one
  const results = [];
  const unfinished = new Map();
  const titles = [];
  const finish = () => {
    const cutOff = [...unfinished.values()].map((test) => [pathOf(test), test.name, "failed", CUT_OFF]);
    save(JSON.stringify([...results, ...cutOff]));
  };
  for await (const { type, data: test } of events) {
    // The last plan comes after the last test. With --test-force-exit, this loop never ends.
    if (type === "test:plan" && test.nesting === 0 && !test.file) process.once("exit", finish);
    if (type === "test:enqueue" && !isWholeFile(test)) unfinished.set(placeOf(test), test);
    if (type === "test:start") titles.splice(test.nesting, Infinity, test.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    unfinished.delete(placeOf(test));
    const error = test.details?.error;
    const leftOut = Boolean(test.skip || test.todo) || test.skip === "" || test.todo === "";
    const status = leftOut ? "skipped" : type === "test:pass" ? "passed" : "failed";
    if (test.details?.type === "suite" && (status === "passed" || error?.failureType === "subtestsFailed")) continue;
    const name = isWholeFile(test) ? "" : [...titles.slice(0, test.nesting), test.name].join(" > ");
    results.push([pathOf(test), name, status]);
  }
  finish();
}
