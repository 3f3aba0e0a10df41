import assert from "node:assert/strict";
import { test } from "node:test";
import { nextRun } from "../src/cron.js";

const next = (expression) => nextRun(expression, new Date("2025-03-10T10:07:00Z")).toISOString();

test("every quarter of an hour", () =>
  assert.equal(next("*/15 * * * *"), "2025-03-10T10:15:00.000Z"));
test("every night", () => assert.equal(next("30 2 * * *"), "2025-03-11T02:30:00.000Z"));
test("every Friday", () => assert.equal(next("0 9 * * FRI"), "2025-03-14T09:00:00.000Z"));
