import { nextCode } from "./codes.js";
import { admit } from "./limiter.js";
import { isBlocked } from "./screening.js";
import { settings } from "./settings.js";

export { configure } from "./settings.js";

const links = new Map();
const counts = { made: 0, followed: 0 };

export function shorten(user, url) {
  if (isBlocked(new URL(url).hostname)) throw new Error("blocked");
  admit(user);
  const short = `https://${settings.host}/${nextCode()}`;
  links.set(short, { url, made: new Date() });
  counts.made += 1;
  return short;
}

export function resolve(short) {
  const link = links.get(short);
  if (!link || new Date() - link.made >= settings.lifeMs) return null;
  counts.followed += 1;
  return link.url;
}

export const stats = () => ({ ...counts });
