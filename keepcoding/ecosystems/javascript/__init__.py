"""JavaScript and TypeScript, with their package managers and four test runners."""

import re

from keepcoding.ecosystems.base import Ecosystem, PathRules

_TEST = r"([._-](test|spec)|(^|/)(test|test-[^/]*)|(^|/)(__tests__|test)/.*)(?<!\.d)\.[cm]?[jt]sx?$"
_NAMED_AS_TEST = r"[._-](test|spec)\.[^/.]*$"
_HELPER = r"(^|/)_*(fixtures?|helpers?|support|utils?|mocks|setup|testdata)_*[/.]"


def _is_test(path: str) -> bool:
    return bool(re.search(_TEST, path) and (re.search(_NAMED_AS_TEST, path) or not re.search(_HELPER, path)))


class JavaScript(Ecosystem):
    name = "javascript"
    syntaxes = {
        "javascript": "syntax.JavaScriptSyntax",
        "typescript": "typescript.TypeScriptSyntax",
        "tsx": "typescript.TypeScriptSyntax",
    }
    resolver = "resolver.JavaScriptResolver"
    paths = PathRules(
        languages={"javascript": "js jsx mjs cjs", "typescript": "ts mts cts", "tsx": "tsx"},
        is_test=_is_test,
        configuration=r"(^|/)([^/]*\.(config|conf|setup|workspace)|\.[^/]*rc|setupTests)\.[cm]?[jt]sx?$",
        lock_files={
            "package.json": "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock"
        },
    )
    runner_table = {
        "vitest": "vitest.Vitest",
        "jest": "jest.Jest",
        "mocha _mocha": "mocha.Mocha",
        "node nodejs tsx": "node.NodeTest",
    }
