export function createLimiter(perMinute, now) {
  const calls = new Map();
  return function admit(user) {
    const recent = (calls.get(user) ?? []).filter((time) => now() - time < 60_000);
    if (recent.length >= perMinute) throw new Error("too many links");
    calls.set(user, [...recent, now()]);
  };
}
