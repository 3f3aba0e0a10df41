import json

import pytest

from keepcoding.ecosystems.runner import ReportRequest, RunOutput
from tests.ecosystems.runs import RUNNERS


@pytest.fixture
def ask(tmp_path):
    """Return the arguments and variables that get a report, with `~` for the report's folder."""

    def asking(name, arguments="", *, direct=True, thorough=False, **variables):
        answer = RUNNERS[name].report_options(
            ReportRequest(arguments.split(), direct, variables, tmp_path, thorough)
        )
        if answer is None:
            return None
        texts = {key: value.replace(str(tmp_path), "~") for key, value in answer.variables.items()}
        return " ".join(answer.arguments).replace(str(tmp_path), "~"), texts

    return asking


@pytest.fixture
def read(tmp_path, tree):
    def reading(name, files, *, output="", **reports):
        for stem, content in reports.items():
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / stem.replace("_", ".")).write_text(text)
        return RUNNERS[name].results_of(RunOutput(tmp_path, output.encode(), tree(files)))

    return reading
