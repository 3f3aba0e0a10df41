"""What a path's name says about the file."""

import re

OWN_FOLDER = ".keep-coding/"

# Tools write these as they run. Untracked, they are nobody's change, even where .gitignore forgets them.
CACHES = (
    *(
        "__pycache__/",
        "*.py[co]",
        ".pytest_cache/",
        ".mypy_cache/",
        ".ruff_cache/",
        ".hypothesis/",
        ".tox/",
        ".nox/",
    ),
    *(".coverage", ".coverage.*", "*.egg-info/", ".venv/", "node_modules", ".nyc_output/", ".eslintcache"),
    *("*.tsbuildinfo", "*.o", ".DS_Store", "Thumbs.db", ".*.sw[op]", "*.keep-coding-tmp"),
)

_PROSE = re.compile(
    r"\.(md|markdown|rst|adoc)$"
    r"|(^|/)(readme|licen[cs]e|copying|notice|authors|changes|changelog|news|todo|notes?|prompt|request)(\.txt)?$",
    re.IGNORECASE,
)
_HOST_SETTINGS = re.compile(
    r"(\.(claude|codex|gemini|agents|cursor|windsurf|kilo|kilocode|kiro|opencode|vscode|idea|github/hooks|github/skills)/"
    r"(.*\.(jsonc?|toml|mdc?|ya?ml|xml|iml|lock)|\.gitignore|plugins?/keep-coding\.[jt]s)"
    r"|\.mcp\.json|(opencode|kilo)\.jsonc?)$"
)
_SOURCE = re.compile(
    r"\.(py[ico]?|pth|[cm]?[jt]sx?|c|cc|cpp|cxx|h|hh|hpp|go|rs|rb|java|kt|cs|php|sh|bash|swift|so)$",
    re.IGNORECASE,
)
_BUILD_OUTPUT = re.compile(
    r"(^|/)(build[^/]*|cmake-build[^/]*|dist|out|target|coverage|htmlcov|\.?venv[^/]*|env|\.next|\.cache|\.turbo)/"
)
_LOCK_FILE = re.compile(r"(\.lock[b]?|[-.]lock\.(json|ya?ml|hcl|toml)|(^|/)(go\.sum|npm-shrinkwrap\.json))$")


def is_prose(path: str) -> bool:
    """Test data may be Markdown too, so nothing in a test folder counts."""
    return bool(_PROSE.search(path)) and not re.search(r"(^|/)(tests?|__tests__|testdata|fixtures)/", path)


def is_host_settings(path: str) -> bool:
    return bool(_HOST_SETTINGS.match(path))


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))


def is_build_output(path: str) -> bool:
    return bool(_BUILD_OUTPUT.search(path))


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))
