"""The linters, type checkers and coverage tools of JavaScript and TypeScript."""

from keepcoding.ecosystems.checks import CheckRules

_RULES = r"[\w@][\w@/-]*(\s*,\s*[\w@/-]+)*"

RULES = CheckRules(
    tools="eslint|prettier|biome|oxlint|stylelint|jshint|xo|(?<!-)standard|knip|tsc|tsgo|tsd|svelte-check"
    "|node (--check|-c)|c8|nyc|coverageThreshold",
    usual_commands=(
        *(
            (f"npm run {name}", "package.json", rf'"{name}"\s*:')
            for name in ("lint", "typecheck", "type-check")
        ),
        ("tsc --noEmit", "tsconfig.json", ""),
    ),
    settings=r"\.(eslint|prettier|stylelint|jshint)ignore|(biome|\.?knip|\.oxlintrc)\.jsonc?|eslint-suppressions\.json"
    r"|\.(c8|nyc|jshint)rc(\.\w+)?|(nyc|c8|xo|knip)\.config\.\w+|turbo\.json",
    required_settings=r"\.(eslint|stylelint)rc(\.\w+)?|(eslint|stylelint)\.config\.\w+|[tj]sconfig.*\.json",
    shared_keys={
        "package.json": "eslintConfig eslintIgnore stylelint jshintConfig xo standard knip c8 nyc typeCoverage"
    },
    neutral_keys="target|lib|module(Resolution|Detection)?|jsx\\w*|paths|baseUrl|types|typeRoots|(out|root)Dirs?"
    "|references|composite|resolveJsonModule|esModuleInterop|allowImportingTsExtensions|experimentalDecorators"
    r"|\$schema|ecmaVersion|sourceType|indent(Style|Width)|quoteStyle|semicolons|trailingCommas",
    manifests=r"package\.json",
    embedded_in=r".*\.(vue|svelte|astro|s?css|less)",
    suppression=r"\b((es|ox|style)lint|tslint)[-:]disable|^/\*\s*(eslint\s|globals?\s|jshint\s)|jshint ignore"
    r"|@ts-(ignore|expect-error|nocheck)|\b(biome|prettier|deno-lint)-ignore|\b(istanbul|[cv]8|node:coverage)"
    r" (ignore|disable)",
    narrow=rf"(es|ox)lint-disable(-next)?-line[ \t]+{_RULES}|biome-ignore lint/\w+/\w+|deno-lint-ignore [\w-]+"
    r"|@ts-expect-error|@ts-ignore\W+(TS|ts\()\d+|(istanbul|[cv]8|node:coverage) ignore (next|if|else)\b(?! \d)",
    comment="//",
    any_comment=r"(?<!:)//.*|/\*(?s:.*?)\*/|<!--(?s:.*?)-->",
)
