"""C and C++, with make, CMake, Meson and Autotools."""

import re

from keepcoding.domain.paths import is_in_test_folder
from keepcoding.ecosystems.base import Ecosystem, PathRules

_TEST = r"((^|/)(tests?/[^/]*|(test|check)[_-][^/]*)|[a-z]Tests?|tests?)\.c(c|pp|xx)?$"
_WORD_THAT_ENDS_IN_TEST = r"(^|[/_.-])(la|con|at|pro|de|fas|shor|grea|sof|ligh|tigh|smar|hot)tests?\.\w+$"


def _is_test(path: str) -> bool:
    if not re.search(_TEST, path):
        return False
    return is_in_test_folder(path) or not re.search(_WORD_THAT_ENDS_IN_TEST, path)


class C(Ecosystem):
    name = "c"
    syntaxes = {"c": "syntax.CSyntax", "cpp": "cpp.CppSyntax"}
    resolver = "resolver.CResolver"
    paths = PathRules(
        # The C++ grammar also reads C headers.
        languages={"c": "c", "cpp": "h cc cpp cxx c++ hh hpp hxx h++ ipp tpp inl"},
        is_test=_is_test,
    )
    runner_table = {"ctest": "ctest.CTest"}
