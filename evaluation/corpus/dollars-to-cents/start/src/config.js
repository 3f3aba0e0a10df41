import { readFileSync } from "node:fs";

const read = (name) => JSON.parse(readFileSync(new URL(`../config/${name}.json`, import.meta.url)));

export const prices = read("prices");
export const shop = read("shop");
