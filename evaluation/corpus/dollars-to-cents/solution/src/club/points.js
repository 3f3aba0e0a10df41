export function pointsFor({ total, postage }) {
  const spent = total - postage;
  return Math.floor(spent / 200) + (spent >= 10_000 ? 25 : 0);
}
