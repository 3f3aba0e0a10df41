import assert from "node:assert/strict";
import { test } from "node:test";
import * as service from "./src/service.js";

const { createService } = service;
const PAGE = "https://example.com/page";

test("the module-level functions are gone", () => {
  for (const name of ["shorten", "resolve", "stats", "configure"])
    assert.ok(!(name in service), name);
});

test("codes, links and counts are each service's own", () => {
  const [first, second] = [createService({}), createService({ settings: { host: "b.io" } })];
  assert.equal(first.shorten("ann", PAGE), "https://sho.rt/100");
  assert.equal(second.shorten("ann", PAGE), "https://b.io/100");
  assert.equal(second.resolve("https://sho.rt/100"), null);
  assert.equal(first.resolve("https://sho.rt/100"), PAGE);
  assert.deepEqual(
    [first.stats(), second.stats()],
    [
      { made: 1, followed: 1 },
      { made: 1, followed: 0 },
    ],
  );
  assert.equal(createService({}).shorten("ann", PAGE), "https://sho.rt/100");
});

test("what one service blocks, another may allow", () => {
  const [strict, usual] = [
    createService({ settings: { blocked: ["news.example"] } }),
    createService({}),
  ];
  assert.throws(() => strict.shorten("ann", "https://www.news.example/"), /blocked/);
  usual.shorten("ann", "https://www.news.example/");
  strict.shorten("ann", "https://evil.example/");
  assert.throws(() => usual.shorten("ann", "https://evil.example/"), /blocked/);
});

test("the limit and the life of a link follow the service's own clock", () => {
  let time = 0;
  const timed = createService({ settings: { perMinute: 1, lifeMs: 500 }, now: () => time });
  const short = timed.shorten("cy", PAGE);
  assert.throws(() => timed.shorten("cy", PAGE), /too many/);
  createService({ settings: { perMinute: 1 }, now: () => time }).shorten("cy", PAGE);
  time = 499;
  assert.equal(timed.resolve(short), PAGE);
  time = 500;
  assert.equal(timed.resolve(short), null);
  time = 60_000;
  timed.shorten("cy", PAGE);
});
