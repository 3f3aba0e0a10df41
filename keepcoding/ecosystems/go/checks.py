"""Go's linters."""

from keepcoding.ecosystems.checks import CheckRules

RULES = CheckRules(
    tools="go vet|golangci-lint|staticcheck|revive|gosec|errcheck|gofmt|gofumpt",
    usual_commands=(("golangci-lint run", ".golangci.yml .golangci.yaml .golangci.toml", ""),),
    settings=r"\.golangci\.\w+|staticcheck\.conf|\.?revive\.toml|\.testcoverage\.ya?ml",
    manifests=r"go\.mod",
    suppression=r"//\s*nolint|//lint:(file-)?ignore|#nosec|revive:disable|coverage-ignore",
    narrow=r"nolint:(?!all\b)[\w,-]+|lint:ignore [A-Z]+\d+|#nosec G\d+|revive:disable(-next)?-line:[\w-]+",
    wide_targets=r"^package\b",
    comment="//",
)
