import { createCodes } from "./codes.js";
import { createLimiter } from "./limiter.js";
import { createScreen } from "./screening.js";
import { DEFAULTS } from "./settings.js";

export function createService({ settings: overrides, now = Date.now } = {}) {
  const settings = { ...DEFAULTS, ...overrides };
  const nextCode = createCodes();
  const admit = createLimiter(settings.perMinute, now);
  const isBlocked = createScreen(settings.blocked);
  const links = new Map();
  const counts = { made: 0, followed: 0 };

  function shorten(user, url) {
    if (isBlocked(new URL(url).hostname)) throw new Error("blocked");
    admit(user);
    const short = `https://${settings.host}/${nextCode()}`;
    links.set(short, { url, made: now() });
    counts.made += 1;
    return short;
  }

  function resolve(short) {
    const link = links.get(short);
    if (!link || now() - link.made >= settings.lifeMs) return null;
    counts.followed += 1;
    return link.url;
  }

  return { shorten, resolve, stats: () => ({ ...counts }) };
}
