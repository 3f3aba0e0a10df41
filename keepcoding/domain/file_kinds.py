"""What a path's name says about the file."""

import re

OWN_FOLDER = ".keep-coding/"

# Tools write these as they run. Untracked, they are nobody's change, even where .gitignore forgets them.
CACHES = (
    *("__pycache__/", "*.py[co]", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"),
    *(".tox/", ".nox/", ".coverage", ".coverage.*", "*.egg-info/", ".venv/"),
    *("node_modules", ".nyc_output/", ".eslintcache", "*.tsbuildinfo"),
    *("*.o", ".DS_Store", "Thumbs.db", ".*.sw[op]", "*.keep-coding-tmp"),
)

_PROSE = re.compile(
    r"\.(md|markdown|rst|adoc)$"
    r"|(^|/)(readme|licen[cs]e|copying|notice|authors|changes|changelog|news|todo|notes?|prompt|request)(\.txt)?$",
    re.IGNORECASE,
)
_FOR_PEOPLE = re.compile(
    r"^[^/]*$|^\.|(^|/)(docs?|documentation|specs?)/|/(readme|licen[cs]e|change|contributing|agents|claude)[^/]*$",
    re.IGNORECASE,
)
_DOCUMENTATION = re.compile(
    r"^docs?/(.*\.(png|jpe?g|gif|svg|pdf)|(?!.*(requirements|constraints|cmakelists)).*\.txt)$", re.IGNORECASE
)
_READ_AS_DATA = re.compile(
    r"(^|/)(tests?|__tests__|testdata|fixtures)/|^(?!docs/)(.*/)?(templates?|prompts?|data|assets|resources)/"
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
    """Text for people. In a package, among templates or among tests, the same file would be data."""
    if _DOCUMENTATION.search(path):
        return True
    return bool(_PROSE.search(path) and _FOR_PEOPLE.search(path) and not _READ_AS_DATA.search(path))


def is_host_settings(path: str) -> bool:
    return bool(_HOST_SETTINGS.match(path))


def is_source(path: str) -> bool:
    return bool(_SOURCE.search(path))


def is_build_output(path: str) -> bool:
    return bool(_BUILD_OUTPUT.search(path))


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))
