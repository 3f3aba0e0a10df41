"""Classify a path by its name. `ecosystems.paths` adds what depends on a file's language.

Paths are relative to the repository's root, and the path of a folder ends in a slash.
"""

import posixpath
import re

from keepcoding.domain.hook_settings import HOST_FILES, HOST_FOLDERS

OWN_FOLDER = ".keep-coding/"

# These lists use the syntax of .gitignore.
_COMMON_CACHES = (
    *("__pycache__/", "*.py[co]", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/"),
    *(".tox/", ".nox/", ".coverage", ".coverage.*", ".nyc_output/", ".eslintcache", "*.tsbuildinfo"),
    *(".gradle/", ".phpunit.cache/", ".phpunit.result.cache"),
    *("*.o", ".DS_Store", "Thumbs.db", ".*.sw[op]", "*.keep-coding-tmp"),
)
_OTHER_CACHES = (
    *(".cache/", ".parcel-cache/", ".turbo/", ".nx/cache/", ".nx/workspace-data/", ".vite/", ".vite-temp/"),
    *("autom4te.cache/", "*.gcda"),
)
_COMMON_DEPENDENCIES = ("node_modules", ".venv/", "*.egg-info/")
_OTHER_DEPENDENCIES = ("site-packages/", "__pypackages__/", ".pixi/", ".yarn/", ".pnpm-store/", ".tools/")
_BUILD_FOLDERS = (
    *("build/", "_build/", "builddir/", "build[-_]debug/", "build[-_]release/", "cmake-build-*/"),
    *("dist/", "out/", "target/", ".next/", "coverage/", "htmlcov/"),
)
# An untracked file of these kinds is never part of a change, even where .gitignore does not list it.
ALWAYS_IGNORED = (*_COMMON_CACHES, *_COMMON_DEPENDENCIES)


def _any_part(*patterns: str) -> str:
    """Return a regular expression for the paths of which some part matches one of the patterns."""
    names = (each.replace(".", r"\.").replace("*", "[^/]*") for each in patterns)
    return "(^|/)({})".format("|".join(name if name.endswith("/") else f"{name}(/|$)" for name in names))


_CACHE = _any_part(*_COMMON_CACHES, *_OTHER_CACHES)
_DEPENDENCY = _any_part(*_COMMON_DEPENDENCIES, *_OTHER_DEPENDENCIES)
_BUILD_OUTPUT = _any_part(*_BUILD_FOLDERS)
_TEST_FOLDERS = "tests?|testing|specs?|unit_?tests|e2e"
_TEST_DATA_FOLDERS = "testdata|fixtures?|snapshots"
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
    f"({'|'.join(map(re.escape, HOST_FOLDERS))})/"
    r"(.*\.(jsonc?|toml|mdc?|ya?ml|xml|iml|lock)|\.gitignore|plugins?/keep-coding\.[jt]s)$"
)
_INERT = re.compile(
    r"^\.(keep-coding/|github/(?!.*\.(py|[cm]?[jt]s)$))"
    r"|(^|/)(\.gitignore|\.editorconfig|\.mailmap|CODEOWNERS|LICEN[CS]E[-_][\w.-]*)$"
)
_LOCK_FILE = re.compile(r"(\.lock[b]?|[-.]lock\.(json|ya?ml|hcl|toml)|(^|/)(go\.sum|npm-shrinkwrap\.json))$")


def is_prose(path: str) -> bool:
    """Return whether this is text for people. In a package, among templates or among tests, the same file is data."""
    if _DOCUMENTATION.search(path):
        return True
    return bool(_PROSE.search(path) and _FOR_PEOPLE.search(path) and not _READ_AS_DATA.search(path))


def is_host_settings(path: str) -> bool:
    return path in HOST_FILES or bool(_HOST_SETTINGS.match(path))


def is_cache(path: str) -> bool:
    """Return whether a tool writes this as it runs, and would write it again."""
    return bool(re.search(_CACHE, path))


def is_dependency(path: str) -> bool:
    """Return whether this is a folder of installed packages, or lies in one."""
    return bool(re.search(_DEPENDENCY, path))


def is_sample(path: str) -> bool:
    """Return whether this only looks like a part of the project, as a fixture, a template or a dependency does."""
    return bool(re.search(r"(^|/)_*(fixtures?|testdata|templates?)_*/", path)) or is_dependency(path)


def is_build_output(path: str) -> bool:
    """Return whether this is a folder that builds usually write to, or lies in one."""
    return bool(re.search(_BUILD_OUTPUT, path))


def looks_generated(path: str) -> bool:
    """Guess more loosely whether a tool made this folder. Never delete a file on this guess."""
    loose = _any_part("build*/", "venv*/", ".venv*/", "env/", ".cache/", ".turbo/")
    return is_build_output(path) or bool(re.search(loose, path))


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.search(path))


def enclosing_test_folder(path: str) -> str | None:
    """Return the outermost folder of this path that is named like a folder of tests."""
    found = re.search(f"(^|/)({_TEST_FOLDERS})/", path)
    return found and path[: found.end()]


def is_in_test_folder(path: str) -> bool:
    """Return whether this lies in a folder of tests or of their data, such as `__tests__` or `fixtures`."""
    return bool(re.search(f"(^|/)_*({_TEST_FOLDERS}|{_TEST_DATA_FOLDERS})_*/", path))


def is_inert(path: str) -> bool:
    """Return whether no test can depend on this file without naming it."""
    return is_prose(path) or is_host_settings(path) or bool(_INERT.search(path))


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def resolve(folder: str, path: str) -> str:
    """Return the path from the root of a path that is relative to `folder`."""
    normal = posixpath.normpath(posixpath.join(folder, path))
    return "" if normal == "." else normal


def relative_to(folder: str, path: str) -> str:
    """Return a path from the root as it is written in `folder`."""
    return posixpath.relpath(f"/{path}", f"/{folder}")


def is_inside(path: str, folder: str) -> bool:
    """Return whether a path is this folder or lies below it. The root is the empty string."""
    return not folder or f"{path}/".startswith(f"{folder}/")


def folders_above(path: str) -> list[str]:
    """Return the folders that hold a path, nearest first. The last is the root, which is the empty string."""
    folders = []
    while path:
        path = folder_of(path)
        folders.append(path)
    return folders
