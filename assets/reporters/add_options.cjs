// Preloaded into every Node.js process of a test command. Adds our options when that process is the runner.
const [runner, options] = JSON.parse(process.env.KEEP_CODING_REPORT || "[]");
const script = require("node:path").parse(process.argv[1] || "").name;

if (runner && script === runner) {
  delete process.env.KEEP_CODING_REPORT; // a runner that a test starts must not write over the report
  const end = process.argv.indexOf("--");
  // One command may run the tests of several packages, and each needs a report of its own.
  const folder = require("node:crypto").createHash("sha256").update(process.cwd()).digest("hex");
  const ours = options.map((option) => option.replace(/report\.json$/, `${folder}-$&`));
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...ours);
}
