export const money = (amount) => `${amount < 0 ? "-" : ""}$${(Math.abs(amount) / 100).toFixed(2)}`;

export function receipt(order) {
  const lines = [`Goods ${money(order.subtotal)}`];
  if (order.saved) lines.push(`Coupon ${money(-order.saved)}`);
  return [...lines, `Postage ${money(order.postage)}`, `Total ${money(order.total)}`].join("\n");
}
