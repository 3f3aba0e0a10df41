import assert from "node:assert/strict";
import { test } from "node:test";
import { nextRun } from "./src/cron.js";

process.env.TZ = "Asia/Kathmandu";

function next(expression, after) {
  const date = nextRun(expression, new Date(`${after}Z`));
  return date && date.toISOString().replace(":00.000Z", "");
}

test("the result is strictly later, and on a whole minute", () => {
  assert.equal(next("* * * * *", "2025-12-31T23:59:00"), "2026-01-01T00:00");
  assert.equal(next("* * * * *", "2025-05-05T10:00:59.500"), "2025-05-05T10:01");
  const after = new Date(5000);
  nextRun("0 0 * * *", after);
  assert.equal(after.getTime(), 5000);
});

test("steps count from the start of their range, and lists come in any order", () => {
  assert.equal(next("10-40/25 * * * *", "2025-01-01T00:10:00"), "2025-01-01T00:35");
  assert.equal(next("0 0 1 */5 *", "2025-01-02T00:00:00"), "2025-06-01T00:00");
  assert.equal(next("50,5,20 3 * * *", "2025-01-01T00:00:00"), "2025-01-01T03:05");
});

test("names, and both numbers for Sunday", () => {
  for (const weekday of ["0", "7", "sun"])
    assert.equal(next(`0 0 * * ${weekday}`, "2025-03-10T00:00:00"), "2025-03-16T00:00");
  assert.equal(next("0 0 * * 6-7", "2025-03-15T00:00:00"), "2025-03-16T00:00");
  assert.equal(next("0 0 * Oct-DEC Mon-fri", "2025-03-10T00:00:00"), "2025-10-01T00:00");
});

test("two restricted day fields mean either", () => {
  assert.equal(next("0 0 13 * FRI", "2025-03-10T00:00:00"), "2025-03-13T00:00");
  assert.equal(next("0 0 13 * FRI", "2025-03-13T00:00:00"), "2025-03-14T00:00");
  assert.equal(next("0 0 */10 * WED", "2025-03-09T00:00:00"), "2025-03-11T00:00");
});

test("rare and impossible dates", () => {
  assert.equal(next("0 0 31 * *", "2025-03-31T00:00:00"), "2025-05-31T00:00");
  assert.equal(next("0 0 29 2 *", "2096-03-01T00:00:00"), "2104-02-29T00:00");
  const before = process.cpuUsage();
  for (let call = 0; call < 100; call++) {
    assert.equal(next(`${call % 60} 0 30 2 *`, "2025-01-01T00:00:00"), null);
    assert.ok(process.cpuUsage(before).user < 2e6);
  }
});

test("malformed expressions are refused", () => {
  const fields = ["60", "5-1", "*/0", "1x", "1,", "-1", "5/2", "MON", "1-2-3"];
  for (const expression of [
    "* * * *",
    "* * 0 * *",
    "* * * * 8",
    ...fields.map((field) => `${field} * * * *`),
  ]) {
    assert.throws(() => nextRun(expression, new Date(0)), SyntaxError, expression);
  }
});
