/** Runs the named plugins in turn. One that fails is reported, and the rest still run. */
export function runMaintenance(store, names, callback) {
  const report = [];
  const call = (method, ...rest) => store[method](...rest);
  const next = (index) => {
    if (index === names.length) return callback(null, report);
    import(`../plugins/${names[index]}.js`).then((plugin) => {
      plugin.default(call, (error, result) => {
        report.push(error ? `${names[index]} failed: ${error.code}` : `${names[index]}: ${result}`);
        next(index + 1);
      });
    }, callback);
  };
  next(0);
}
