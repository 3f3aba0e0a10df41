import { prices, shop } from "./config.js";

export function discount(subtotal, code) {
  const coupon = shop.coupons[code];
  if (!coupon || subtotal < (coupon.minimum ?? 0)) return 0;
  return coupon.kind === "percent" ? Math.round((subtotal * coupon.value) / 100) : coupon.value;
}

export const shipping = (goods) => (goods >= shop.shipping.freeFrom ? 0 : shop.shipping.fee);

export function priceOrder(quantities, code) {
  const subtotal = Object.entries(quantities).reduce(
    (sum, [item, count]) => sum + prices[item] * count,
    0,
  );
  const saved = discount(subtotal, code);
  const postage = shipping(subtotal - saved);
  return { subtotal, saved, postage, total: subtotal - saved + postage };
}
