"""The programs that the default policy allows, which ordinary projects build, test and lint with."""

import re

from keepcoding.domain.shell import program_name

_BY_ECOSYSTEM = (
    "git keep-coding pre-commit prek sh bash dash zsh pwsh powershell bats shellcheck shfmt env timeout time",
    "test [ true false echo printf sleep cat head tail wc sort uniq cut tr sed awk grep egrep fgrep rg find"
    " ls stat file diff cmp comm jq yq xmllint sha256sum shasum md5sum mkdir touch sqlite3 xvfb-run",
    "python pip uv uvx pipx poetry pdm hatch pipenv rye pixi conda mamba micromamba pytest py.test nose2 tox"
    " nox behave coverage ruff black isort flake8 pylint pyflakes pycodestyle mypy pyright basedpyright ty"
    " pyrefly bandit lint-imports django-admin flask alembic invoke maturin sphinx-build mkdocs",
    "node nodejs npm npx pnpm pnpx yarn corepack bun bunx deno tsc tsx ts-node vite vitest jest mocha ava tap"
    " tape uvu jasmine ts-mocha c8 nyc playwright cypress eslint prettier biome oxlint stylelint turbo nx ng"
    " lerna",
    "cargo cargo-nextest rustc rustfmt rustup go gofmt gotestsum golangci-lint staticcheck zig swift xcodebuild",
    "make gmake autoreconf cmake ctest ninja meson bazel bazelisk buck2 scons just task mise nix",
    "cc c++ gcc g++ clang clang++ clang-format clang-tidy cppcheck valgrind gcov gcovr",
    "java javac mvn mvnd gradle ant sbt scala kotlin kotlinc lein clojure dotnet msbuild dart flutter",
    "ruby bundle rake rspec rails rubocop php composer phpunit pest phpstan perl prove lua busted",
    "mix elixir rebar3 cabal stack dune julia rscript",
    "markdownlint markdownlint-cli2 vale codespell typos yamllint actionlint hadolint buf protoc",
)
WELL_KNOWN_PROGRAMS = tuple(name for names in _BY_ECOSYSTEM for name in names.split())


def names_of(program: str) -> set[str]:
    """Return the names under which a policy may list a program: `/usr/bin/gcc-13` is `gcc-13` and `gcc`."""
    name = program_name(program)
    return {name, re.sub(r"-?\d[\d.]*t?$", "", name)}
