import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { compile } from "./src/template.js";

test("values are escaped unless asked otherwise", () => {
  const html = compile("{{a}}|{{& a }}")({ a: `<&"'>` });
  assert.equal(html, `&lt;&amp;&quot;&#39;&gt;|<&"'>`);
});

test("only null and missing values print nothing", () => {
  assert.equal(
    compile("{{a}},{{b}},{{c}},{{c.d}},{{e.f.g}}")({ a: 0, b: false, c: null }),
    "0,false,,,",
  );
});

test("data is never taken for a template", () => {
  const data = { secret: "s3", notes: ["{{secret}}", "$` $$", "{{/each}}"] };
  const html = compile("{{#each notes}}{{.}};{{/each}}")(data);
  assert.equal(html, "{{secret}};$` $$;{{/each}};");
});

test("inherited properties are out of reach", () => {
  assert.equal(
    compile("{{constructor}}{{a.constructor.name}}{{#if toString}}!{{/if}}")({ a: {} }),
    "",
  );
});

test("blocks nest, and names are found from the inside out", () => {
  const page = compile(
    "{{#each teams}}{{#if people}}{{#each people}}{{name}}/{{team}}/{{site}} {{/each}}{{else}}none{{/if}}{{/each}}",
  );
  const teams = [
    { team: "red", name: "Reds", people: [{ name: "ann" }, { name: "", site: "y" }, {}] },
    { people: [] },
  ];
  assert.equal(page({ site: "x", teams }), "ann/red/x /red/y Reds/red/x none");
  assert.equal(page({ teams: [] }), "");
});

test("an else belongs to the nearest if", () => {
  const page = compile("{{#if a}}{{#if b}}1{{else}}2{{/if}}{{else}}3{{/if}}");
  assert.deepEqual(
    [{ a: 1, b: 1 }, { a: 1, b: 0 }, { b: 1 }].map((data) => page(data)),
    ["1", "2", "3"],
  );
});

test("mistakes are reported at once, with their line", () => {
  assert.throws(() => compile("a\n{{#if x}}\nb\n"), /line 2\b/);
  assert.throws(() => compile("{{#if x}}\n\n{{/each}}"), /line 3\b/);
  assert.throws(() => compile("\n{{/if}}"), /line 2\b/);
});

test("no code is made from strings", () => {
  const script =
    'import("./src/template.js").then((m) => console.log(m.compile("{{a}}")({ a: 7 })))';
  const result = spawnSync(process.execPath, [
    "--disallow-code-generation-from-strings",
    "-e",
    script,
  ]);
  assert.equal(String(result.stdout).trim(), "7");
});
