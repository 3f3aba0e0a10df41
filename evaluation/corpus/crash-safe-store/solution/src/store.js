import { appendFileSync, readFileSync, renameSync, truncateSync, writeFileSync } from "node:fs";

const NEWLINE = 0x0a;

// One line for each operation: it counts only once its line break is in the file.
const lineOf = (changes) => `${JSON.stringify(changes)}\n`;

export function open(path) {
  const values = new Map();

  function apply(line) {
    for (const change of JSON.parse(line)) {
      if (change.delete) values.delete(change.key);
      else values.set(change.key, change.value);
    }
  }

  function batch(changes) {
    const line = lineOf(changes);
    appendFileSync(path, line);
    apply(line);
  }

  function compact() {
    writeFileSync(`${path}.new`, lineOf([...values].map(([key, value]) => ({ key, value }))));
    renameSync(`${path}.new`, path);
  }

  const data = readFileSync(path, { flag: "a+" });
  const complete = data.lastIndexOf(NEWLINE) + 1;
  truncateSync(path, complete);
  data.subarray(0, complete).toString().split("\n").filter(Boolean).forEach(apply);

  return {
    get: (key) => structuredClone(values.get(key)),
    set: (key, value) => batch([{ key, value }]),
    delete: (key) => batch([{ key, delete: true }]),
    batch,
    compact,
  };
}
