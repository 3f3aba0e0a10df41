"""Go, with `go test`."""

from keepcoding.ecosystems.base import Ecosystem, PathRules


class Go(Ecosystem):
    name = "go"
    syntaxes = {"go": "syntax.GoSyntax"}
    resolver = "resolver.GoResolver"
    paths = PathRules(
        languages={"go": "go"},
        is_test=lambda path: path.endswith("_test.go") and "testdata/" not in path,
        lock_files={"go.mod": "go.sum"},
    )
    runner_table = {"go": "gotest.GoTest"}
