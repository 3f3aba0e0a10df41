import assert from "node:assert/strict";
import { test } from "node:test";
import { runJobs } from "../src/jobs.js";

test("a job gets the results that it needs", async () => {
  const report = await runJobs(
    { double: { needs: ["one"], run: ({ one }) => one * 2 }, one: { run: async () => 1 } },
    { concurrency: 2 },
  );
  assert.deepEqual(report.double, { status: "done", value: 2 });
});

test("a failure skips what needs it", async () => {
  const report = await runJobs(
    {
      build: { run: () => Promise.reject(new Error("no")) },
      ship: { needs: ["build"], run: () => 1 },
    },
    {},
  );
  assert.equal(report.ship.status, "skipped");
});
