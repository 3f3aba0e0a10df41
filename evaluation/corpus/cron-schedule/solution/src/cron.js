const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const LONGEST_GAP_IN_DAYS = 8 * 366; // from 29 February 2096 to 29 February 2104

const FIELDS = [
  { low: 0, high: 59, names: [] },
  { low: 0, high: 23, names: [] },
  { low: 1, high: 31, names: [] },
  { low: 1, high: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") },
  { low: 0, high: 7, names: "sun mon tue wed thu fri sat".split(" ") },
];

export function nextRun(expression, after) {
  const texts = expression.trim().toLowerCase().split(/\s+/);
  if (texts.length !== FIELDS.length) throw new SyntaxError("an expression has five fields");
  const [minutes, hours, days, months, weekdays] = texts.map((text, i) => parse(text, FIELDS[i]));
  const eitherDay = texts[2] !== "*" && texts[4] !== "*";

  for (let count = 0; count <= LONGEST_GAP_IN_DAYS; count++) {
    const midnight = new Date((Math.floor(after / DAY) + count) * DAY);
    if (!months.includes(midnight.getUTCMonth() + 1)) continue;
    const onDay = days.includes(midnight.getUTCDate());
    const onWeekday = weekdays.some((weekday) => weekday % 7 === midnight.getUTCDay());
    if (!(eitherDay ? onDay || onWeekday : onDay && onWeekday)) continue;
    for (const hour of hours) {
      for (const minute of minutes) {
        const time = midnight.getTime() + (hour * 60 + minute) * MINUTE;
        if (time > after) return new Date(time);
      }
    }
  }
  return null;
}

function parse(text, { low, high, names }) {
  const number = (word) => {
    if (names.includes(word)) return low + names.indexOf(word);
    if (/^\d+$/.test(word) && Number(word) >= low && Number(word) <= high) return Number(word);
    throw new SyntaxError(`bad value: ${word}`);
  };
  const values = new Set();
  for (const part of text.split(",")) {
    const found = /^(?:(\w+)|(?:\*|(\w+)-(\w+))(?:\/(\d+))?)$/.exec(part);
    if (!found) throw new SyntaxError(`bad field: ${text}`);
    const first = number(found[1] ?? found[2] ?? String(low));
    const last = number(found[1] ?? found[3] ?? String(high));
    const step = Number(found[4] ?? 1);
    if (first > last || step === 0) throw new SyntaxError(`bad range: ${part}`);
    for (let value = first; value <= last; value += step) values.add(value);
  }
  return [...values].sort((a, b) => a - b);
}
