import { CsvReader } from "../src/csv.js";

async function* rowsOf(stream) {
  const reader = new CsvReader();
  for await (const chunk of stream) yield* reader.push(chunk);
  yield* reader.end();
}

let header;
let number = 0;
for await (const row of rowsOf(process.stdin)) {
  number += 1;
  if (!header) {
    header = row;
  } else if (row.length === header.length) {
    console.log(JSON.stringify(Object.fromEntries(header.map((name, i) => [name, row[i]]))));
  } else {
    console.error(`row ${number} has ${row.length} fields, not ${header.length}`);
    process.exitCode = 1;
    break;
  }
}
