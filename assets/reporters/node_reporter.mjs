// A reporter for `node --test`. Writes a JSON list of [file, name, status] and perhaps a remark.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const pathOf = ({ file = "" }) => (file.startsWith("file:") ? fileURLToPath(file) : file);
const isWholeFile = (test) => test.nesting === 0 && resolve(test.name) === pathOf(test);
const placeOf = (test) => [pathOf(test), test.line, test.column, test.name].join(":");

export default async function* report(events) {
  const results = [];
  const unfinished = new Map();
  const titles = [];
  for await (const { type, data: test } of events) {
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
  for (const test of unfinished.values()) {
    results.push([pathOf(test), test.name, "failed", "its file exited before it had ended"]);
  }
  yield JSON.stringify(results);
}
