import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { runJobs } from "./src/jobs.js";

const fail = () => {
  throw new Error("broken");
};

test("a bad graph is rejected before anything runs", async () => {
  let ran = 0;
  const job = (...needs) => ({ needs, run: () => ran++ });
  await assert.rejects(runJobs({ fine: job(), pack: job("ghost") }, {}), /ghost/);
  await assert.rejects(runJobs({ fine: job(), hen: job("egg"), egg: job("hen") }, {}), /hen|egg/);
  await assert.rejects(runJobs({ fine: job(), snake: job("snake") }, {}), /snake/);
  assert.equal(ran, 0);
});

test("the limit is reached and never passed", async () => {
  let now = 0;
  let most = 0;
  const run = async () => {
    most = Math.max(most, ++now);
    await sleep(2);
    now--;
  };
  await runJobs(Object.fromEntries([..."abcdefg"].map((name) => [name, { run }])), {
    concurrency: 3,
  });
  assert.deepEqual([most, now], [3, 0]);
});

test("a job does not wait for one that it does not need", async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const slow = () => Promise.race([released, sleep(5000, "gave up", { ref: false })]);
  const report = await runJobs(
    {
      slow: { run: slow },
      quick: { run: () => 1 },
      next: { needs: ["quick"], run: () => release("released") },
    },
    { concurrency: 2 },
  );
  assert.equal(report.slow.value, "released");
});

test("a job sees only its own needs, and a shared need runs once", async () => {
  let runs = 0;
  const report = await runJobs(
    {
      last: { needs: ["left", "right"], run: (inputs) => ({ ...inputs }) },
      left: { needs: ["root"], run: () => 0 },
      right: { needs: ["root"], run: () => undefined },
      root: { run: () => ++runs },
    },
    {},
  );
  assert.deepEqual(report.last.value, { left: 0, right: undefined });
  assert.equal(runs, 1);
});

test("retries are counted, and the last error is kept", async () => {
  const tries = { flaky: 0, hopeless: 0 };
  const report = await runJobs(
    {
      flaky: { retries: 2, run: () => (++tries.flaky < 3 ? fail() : "ok") },
      hopeless: { retries: 1, run: () => Promise.reject(new Error(`try ${++tries.hopeless}`)) },
    },
    { concurrency: 1 },
  );
  assert.deepEqual(report.flaky, { status: "done", value: "ok" });
  assert.equal(report.hopeless.error.message, "try 2");
});

test("a failure reaches distant dependants, and nothing else", async () => {
  const report = await runJobs(
    {
      announce: { needs: ["ship"], run: () => 1 },
      ship: { needs: ["build", "docs"], run: () => 1 },
      build: { run: fail },
      docs: { run: () => sleep(5) },
    },
    {},
  );
  const statuses = ["announce", "ship", "build", "docs"].map((name) => report[name].status);
  assert.deepEqual(statuses, ["skipped", "skipped", "failed", "done"]);
});

test("no jobs make an empty report", async () => {
  assert.deepEqual({ ...(await runJobs({}, {})) }, {});
});
