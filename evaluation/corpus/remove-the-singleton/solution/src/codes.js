export function createCodes() {
  let last = 1295;
  return () => (++last).toString(36);
}
