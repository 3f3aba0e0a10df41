import { memoize } from "./memoize.js";

const matches = (host, blocked) => blocked.some((bad) => host === bad || host.endsWith(`.${bad}`));

export const createScreen = (blocked) => memoize((host) => matches(host, blocked));
