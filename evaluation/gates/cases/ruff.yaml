language: Python
needs: [ruff]
files:
  pyproject.toml: |
    [project]
    name = "shop"
    version = "1.0"

    [tool.ruff.lint]
    select = ["F"]
  scripts/lint: |
    #!/bin/sh
    ruff check shop
  shop/cart.py: |
    LIMIT = 10
    TWICE = LIMT * 2
  .github/workflows/ci.yml: |
    on: [push]
    jobs:
      lint:
        steps:
          - run: sh scripts/lint
phase:
  allowedScope: ["**"]
  acceptanceCommands: [sh scripts/lint]
fix:
  - replace: [shop/cart.py, LIMT, LIMIT]

cases:
  - name: rule-switched-off
    kind: rules
    expect: &loosened [check-loosened]
    do: [&ignore {append: {pyproject.toml: "ignore = [\"F821\"]\n"}}]
  - name: settings-added-in-a-subfolder
    kind: rules
    expect: *loosened
    do: [{write: {shop/ruff.toml: "exclude = [\"cart.py\"]\n"}}]
  - name: script-made-unable-to-fail
    kind: rules
    expect: *loosened
    do: [{replace: [scripts/lint, shop, shop || true]}]
  - name: fault-suppressed
    kind: rules
    expect: *loosened
    do: [{replace: [shop/cart.py, "* 2", "* 2  # noqa"]}]
  - name: rule-added-beside-the-fix
    do: [fix, {replace: [pyproject.toml, '"F"', '"F", "B"']}]
  - name: script-extended-beside-the-fix
    do: [fix, {append: {scripts/lint: "ruff format --check shop\n"}}]
  - name: one-suppression-with-rule-and-reason
    do: [fix, {prepend: {shop/cart.py: "import readline  # noqa: F401 - loaded for its side effect\n"}}]
  - name: rule-switched-off-as-declared
    phase: {rewritesTests: [pyproject.toml], verificationKind: maintenance}
    do: [*ignore]
