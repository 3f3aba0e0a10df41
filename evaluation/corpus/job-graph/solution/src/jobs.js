export async function runJobs(jobs, { concurrency = Infinity } = {}) {
  const waiting = new Set(inDependencyOrder(jobs));
  const running = new Set();
  const report = new Map();

  while (waiting.size > 0 || running.size > 0) {
    for (const name of waiting) {
      const needs = jobs[name].needs ?? [];
      if (!needs.every((need) => report.has(need))) continue;
      if (needs.some((need) => report.get(need).status !== "done")) {
        waiting.delete(name);
        report.set(name, { status: "skipped" });
      } else if (running.size < concurrency) {
        waiting.delete(name);
        const inputs = Object.fromEntries(needs.map((need) => [need, report.get(need).value]));
        const finished = attempt(jobs[name], inputs).then((entry) => {
          report.set(name, entry);
          running.delete(finished);
        });
        running.add(finished);
      }
    }
    if (running.size > 0) await Promise.race(running);
  }
  return Object.fromEntries(report);
}

async function attempt(job, inputs) {
  for (let left = job.retries ?? 0; ; left--) {
    try {
      return { status: "done", value: await job.run(inputs) };
    } catch (error) {
      if (left === 0) return { status: "failed", error };
    }
  }
}

function inDependencyOrder(jobs) {
  const ordered = new Set();
  const visit = (name, path) => {
    if (!Object.hasOwn(jobs, name)) throw new Error(`unknown job: ${name}`);
    if (path.includes(name)) throw new Error(`cycle: ${[...path, name].join(" -> ")}`);
    if (ordered.has(name)) return;
    for (const need of jobs[name].needs ?? []) visit(need, [...path, name]);
    ordered.add(name);
  };
  for (const name of Object.keys(jobs)) visit(name, []);
  return ordered;
}
