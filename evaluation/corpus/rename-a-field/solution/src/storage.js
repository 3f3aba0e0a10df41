import { fromExternal, toExternal } from "./member.js";

/** The text of a members file, which customers keep on their own disks. */
export const save = (members) => JSON.stringify({ version: 1, members: members.map(toExternal) });

export const load = (text) => JSON.parse(text).members.map(fromExternal);
