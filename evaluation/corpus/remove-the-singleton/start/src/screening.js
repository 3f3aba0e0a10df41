import { memoize } from "./memoize.js";
import { settings } from "./settings.js";

export const isBlocked = memoize((host) =>
  settings.blocked.some((bad) => host === bad || host.endsWith(`.${bad}`)),
);
