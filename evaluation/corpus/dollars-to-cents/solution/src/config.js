import { readFileSync } from "node:fs";

const read = (name) => JSON.parse(readFileSync(new URL(`../config/${name}.json`, import.meta.url)));

const cents = (dollars) => Math.round(dollars * 100);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function couponInCents({ kind, value, minimum = 0 }) {
  return { kind, value: kind === "fixed" ? cents(value) : value, minimum: cents(minimum) };
}

const { shipping, coupons } = read("shop");

export const prices = mapValues(read("prices"), cents);
export const shop = {
  shipping: mapValues(shipping, cents),
  coupons: mapValues(coupons, couponInCents),
};
