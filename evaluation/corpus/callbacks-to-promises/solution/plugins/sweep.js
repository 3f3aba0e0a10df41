// Removes empty accounts. Stops at the first that it cannot remove.
export default async function sweep(call) {
  let removed = 0;
  for (const key of await call("keys")) {
    if ((await call("get", key)).balance !== 0) continue;
    await call("remove", key);
    removed += 1;
  }
  return removed;
}
