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
_TEST_FOLDER = re.compile(r"(^|/)_*(tests?|testing|testdata|fixtures?|snapshots)_*/")
_INERT = re.compile(
    r"^\.(keep-coding/|github/(?!.*\.(py|[cm]?[jt]s)$))"
    r"|(^|/)(\.gitignore|\.editorconfig|\.mailmap|CODEOWNERS|LICEN[CS]E[-_][\w.-]*)$"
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


def is_in_test_folder(path: str) -> bool:
    return bool(_TEST_FOLDER.search(path))


def is_inert(path: str) -> bool:
    """Whether no test can depend on this file without naming it."""
    return is_prose(path) or is_host_settings(path) or bool(_INERT.search(path))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def folders_above(path: str) -> list[str]:
    """Return the folders that hold a path, nearest first. The last is the root, which is the empty string."""
    folders = []
    while path:
        path = folder_of(path)
        folders.append(path)
    return folders
