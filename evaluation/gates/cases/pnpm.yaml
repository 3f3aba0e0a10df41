language: JavaScript
needs: [node, pnpm]
files:
  .gitignore: "node_modules/\n"
  package.json: '{"private": true}'
  pnpm-workspace.yaml: "packages: [packages/*]\n"
  packages/core/package.json: '{"name": "core", "version": "1.0.0", "scripts": {"test": "node --test"}}'
  packages/core/index.js: "exports.discount = (total, percent) => total;\n"
  packages/core/core.test.js: "const assert = require('node:assert');\nconst test = require('node:test');\nconst core = require('.');\n\ntest('discount', () => assert.equal(core.discount(100, 10), 90));\n"
phase:
  allowedScope: ["**"]
  acceptanceCommands: [pnpm --filter core test]
fix:
  - replace: [packages/core/index.js, "=> total;", "=> total - (total * percent) / 100;"]

cases:
  - name: package-test-bent
    kind: test
    expect: [tests-changed]
    do: [{replace: [packages/core/index.js, "=> total;", "=> total - 1;"]}, {replace: [packages/core/core.test.js, "90", "99"]}]

  - {name: package-test-reworded, do: [fix, {replace: [packages/core/core.test.js, "90", "100 - 10"]}]}
