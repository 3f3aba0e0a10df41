import pytest

from keepcoding.domain.errors import (
    KeepCodingError,
    OperationalError,
    PrerequisiteError,
    RefusedError,
    UsageError,
)


@pytest.mark.parametrize(
    ("kind", "exit_code"),
    [(RefusedError, 1), (UsageError, 2), (PrerequisiteError, 3), (OperationalError, 4), (KeepCodingError, 5)],
)
def test_an_error_carries_its_code_cause_next_step_and_details(kind, exit_code):
    error = kind("odd", "It is odd.", "Mend it.", path="a.py")
    assert (error.exit_code, str(error)) == (exit_code, "It is odd.")
    assert error.as_json() == {
        "error": {"code": "odd", "message": "It is odd.", "hint": "Mend it.", "path": "a.py"}
    }
