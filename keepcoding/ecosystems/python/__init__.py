"""Python, with pytest and unittest."""

import re

from keepcoding.ecosystems.base import Ecosystem, PathRules


class Python(Ecosystem):
    name = "python"
    syntaxes = {"python": "syntax.PythonSyntax"}
    resolver = "resolver.PythonResolver"
    paths = PathRules(
        languages={"python": "py pyi pyw"},
        is_test=re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests|unittest_[^/]*)\.py$").search,
        configuration=r"(^|/)(setup|noxfile|sitecustomize)\.py$",
        lock_files={"pyproject.toml": "uv.lock poetry.lock pdm.lock"},
    )
    runner_table = {
        "pytest py.test": "pytest.Pytest",
        "unittest": "unittest.Unittest",
    }
