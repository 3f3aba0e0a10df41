/** Runs the named plugins in turn. One that fails is reported, and the rest still run. */
export async function runMaintenance(store, names) {
  const report = [];
  const call = (method, ...rest) => store[method](...rest);
  for (const name of names) {
    const plugin = await import(`../plugins/${name}.js`);
    try {
      report.push(`${name}: ${await plugin.default(call)}`);
    } catch (error) {
      report.push(`${name} failed: ${error.code}`);
    }
  }
  return report;
}
