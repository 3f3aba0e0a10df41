import { settings } from "./settings.js";

const calls = new Map();

export function admit(user) {
  const recent = (calls.get(user) ?? []).filter((time) => Date.now() - time < 60_000);
  if (recent.length >= settings.perMinute) throw new Error("too many links");
  calls.set(user, [...recent, Date.now()]);
}
