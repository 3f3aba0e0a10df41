"""What a path alone says about a file."""

import re

from keepcoding.domain import file_kinds

_LANGUAGES = {
    suffix: language
    for language, suffixes in {
        "python": "py pyi pyw",
        "javascript": "js jsx mjs cjs",
        "typescript": "ts mts cts",
        "tsx": "tsx",
        "c": "c",
        "cpp": "h cc cpp cxx c++ hh hpp hxx h++ ipp tpp inl",  # the C++ grammar also reads C headers
        "go": "go",
        "rust": "rs",
    }.items()
    for suffix in suffixes.split()
}
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c"}

_TESTS = {
    "python": r"(^|/)(test_[^/]*|[^/]*_test|tests|unittest_[^/]*)\.py$",
    "javascript": (
        r"([._-](test|spec)|(^|/)(test|test-[^/]*)|(^|/)(__tests__|test)/.*)(?<!\.d)\.[cm]?[jt]sx?$"
    ),
    "c": (r"((^|/)(tests?/[^/]*|(test|check)[_-][^/]*)|[a-z]Tests?|tests?)\.c(c|pp|xx)?$"),
    "go": r"_test\.go$",
    "rust": r"(^|/)tests/([^/]*|[^/]*/main)\.rs$",
}
# Many a product class is named `…Test` or `…Spec`, so for most of these only the folder can tell.
_TEST_OF_ANOTHER_LANGUAGE = (
    r"(^|/)src/(test|it/(java|scala|kotlin|groovy)|[a-z]\w*Test)/|(^|/)(Tests|[^/]*\.\w*Tests?)/.*\.(swift|cs|fs|php)$"
    r"|(^|/)spec/.*\.(rb|lua)$|_(spec|test)\.(rb|exs|dart|lua)$|\.bats$"
)
_ONLY_ENDS_LIKE_A_TEST = r"(^|[/_.-])(la|con|at|pro|de|fas|shor|grea|sof|ligh|tigh|smar|hot)tests?\.\w+$"
_NAMED_AS_TEST = r"[._-](test|spec)\.[^/.]*$"
_SUPPORT = r"(^|/)_*(fixtures?|helpers?|support|utils?|mocks|setup|testdata)_*[/.]"
_TEST_FOLDER = r"(^|/)_*(tests?|testing|testdata|fixtures?|snapshots)_*/"
_INERT = (
    r"^\.(keep-coding/|github/(?!.*\.(py|[cm]?[jt]s)$))"
    r"|(^|/)(\.gitignore|\.editorconfig|\.mailmap|CODEOWNERS|LICEN[CS]E[-_][\w.-]*)$"
)
_CONFIGURATION_AS_CODE = (
    r"(^|/)((setup|noxfile|sitecustomize)\.py|build\.rs"
    r"|([^/]*\.(config|conf|setup|workspace)|\.[^/]*rc|setupTests)\.[cm]?[jt]sx?)$"
)


def language_of(path: str) -> str | None:
    stem, _, suffix = path.rpartition(".")
    return _LANGUAGES.get(suffix.lower()) if stem else None


def family_of(path: str) -> str | None:
    """Languages whose files import one another are one family."""
    language = language_of(path)
    return language and _FAMILIES.get(language, language)


def is_header(path: str) -> bool:
    return family_of(path) == "c" and not path.rpartition(".")[2].lower().startswith("c")


def is_test_file(path: str) -> bool:
    """Whether a test runner would collect this file. Helpers and `conftest.py` are not tests."""
    family = family_of(path)
    if family is None or not re.search(_TESTS[family], path):
        return False
    if family == "c":
        return is_in_test_folder(path) or not re.search(_ONLY_ENDS_LIKE_A_TEST, path)
    if family == "javascript" and not re.search(_NAMED_AS_TEST, path):
        return not re.search(_SUPPORT, path)
    return family != "go" or "testdata/" not in path


def is_test_of_another_language(path: str) -> bool:
    """A test, or a helper of one, in a language that the graph does not read."""
    return family_of(path) is None and bool(re.search(_TEST_OF_ANOTHER_LANGUAGE, path))


def is_in_test_folder(path: str) -> bool:
    return bool(re.search(_TEST_FOLDER, path))


def is_inert(path: str) -> bool:
    """Whether no test can depend on this file without naming it."""
    return file_kinds.is_prose(path) or file_kinds.is_host_settings(path) or bool(re.search(_INERT, path))


def is_configuration_as_code(path: str) -> bool:
    """Source that a build tool or test runner loads, though nothing imports it."""
    return bool(re.search(_CONFIGURATION_AS_CODE, path))


def is_source(path: str) -> bool:
    """Whether the file is parsed. Installed dependencies are not, even where Git does not ignore them."""
    return language_of(path) is not None and "node_modules/" not in path and "site-packages/" not in path


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the root, which is the empty string."""
    folders = []
    while path:
        path = folder_of(path)
        folders.append(path)
    return folders
