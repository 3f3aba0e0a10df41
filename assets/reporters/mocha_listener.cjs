// Preloaded into every Node.js process of a test command. Where that is Mocha, it records what Mocha's runner saw.
// Mocha takes only one reporter, and its modules differ by version; but its runner is always an EventEmitter.
// The report is a JSON list of [file, name, status].
const { EventEmitter } = require("events");
const { writeFileSync } = require("fs");

const [runner, report, thorough] = JSON.parse(process.env.KEEP_CODING_REPORT || "[]");
const isMocha = /[\\/](_?mocha(\.js)?|mocha[\\/]lib[\\/]cli([\\/]\w+\.c?js)?)$/.test(process.argv[1] || "");

function goOnAfterFailures(suite) {
  suite.bail(false);
  suite.suites.forEach(goOnAfterFailures);
}

function listen(run) {
  delete process.env.KEEP_CODING_REPORT; // a Mocha that a test starts must not write over the report
  if (thorough) goOnAfterFailures(run.suite);
  const rows = [];
  const file = `${report}${process.pid}`; // a script may start Mocha several times
  writeFileSync(file, ""); // left empty by a run that is cut short
  const note = (status) => (test) => {
    const name = test.titlePath ? test.titlePath().join(" > ") : test.title;
    rows.push([test.file || "", String(name), status]);
  };
  run.on("pass", note("passed")).on("fail", note("failed")).on("pending", note("skipped"));
  run.prependOnceListener("end", () => writeFileSync(file, JSON.stringify(rows)));
}

if (runner === "mocha" && isMocha) {
  const emit = EventEmitter.prototype.emit;
  let isWaiting = true;
  EventEmitter.prototype.emit = function waiting(event) {
    if (isWaiting && event === "start" && this.suite && this.suite.root) {
      isWaiting = false;
      if (EventEmitter.prototype.emit === waiting) EventEmitter.prototype.emit = emit;
      listen(this);
    }
    return emit.apply(this, arguments);
  };
}
