export function pointsFor({ total, postage }) {
  const spent = total - postage;
  return Math.floor(spent / 2) + (spent >= 100 ? 25 : 0);
}
