import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { test } from "node:test";
import * as catalogue from "./src/catalogue.js";
import * as fines from "./src/fines.js";
import * as library from "./src/library.js";
import * as loans from "./src/loans.js";
import { notice } from "./src/notices.js";

function importsOf(file) {
  const code = readFileSync(file, "utf8").replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, "");
  const found = code.matchAll(/\b(?:from|import)\s*\(?\s*["'](\.[^"']+)["']/g);
  return [...found].map((match) => resolve(dirname(file), match[1]));
}

test("there is no cycle, and no way back to library.js", () => {
  const visit = (file, path) => {
    assert.ok(!path.includes(file), [...path, file].join(" -> "));
    for (const next of importsOf(file)) visit(next, [...path, file]);
  };
  for (const name of ["catalogue", "loans", "fines"])
    visit(resolve(`src/${name}.js`), [resolve("src/library.js")]);
});

test("library.js exports exactly what it did", () => {
  const names =
    "addBook dailyFine findBook giveBack isOnLoan lend owed pay reset setDailyFine withdrawBook";
  assert.equal(Object.keys(library).sort().join(" "), names);
});

test("both ways in share one state", () => {
  library.reset();
  const [emma, dune] = [catalogue.addBook("Emma"), library.addBook("Dune")];
  loans.lend(emma, "ann", 0);
  assert.deepEqual(catalogue.findBook(emma), { id: 1, title: "Emma", available: false });
  assert.throws(() => library.withdrawBook(emma), /on loan/);
  assert.throws(() => loans.lend(dune, "ann", 15), /fines are due/);
  fines.setDailyFine(25);
  assert.equal(notice("ann", 16), "ann owes 50, at 25 a day");
  library.giveBack(emma, 16);
  fines.pay("ann", 20);
  assert.deepEqual([fines.owed("ann", 99), loans.isOnLoan(emma)], [30, false]);
});

test("reset reaches every part", () => {
  library.reset();
  loans.lend(catalogue.addBook("Emma"), "bob", 0);
  fines.pay("bob", 5);
  library.setDailyFine(1);
  library.reset();
  assert.deepEqual(
    [catalogue.addBook("Dune"), loans.isOnLoan(1), fines.owed("bob", 50), fines.dailyFine],
    [1, false, 0, 10],
  );
});

test("the parts work without library.js", () => {
  const script = `
    const catalogue = await import("./src/catalogue.js");
    const alone = catalogue.findBook(catalogue.addBook("Emma")).available;
    (await import("./src/loans.js")).lend(1, "ann", 0);
    const { owed } = await import("./src/fines.js");
    console.log([alone, catalogue.findBook(1).available, owed("ann", 15)].join());`;
  const result = spawnSync(process.execPath, ["--input-type=module", "-e", script]);
  assert.equal(String(result.stdout).trim(), "true,false,10");
});
