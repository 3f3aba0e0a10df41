"""Expected failures: a stable code, the cause and the next step. Imported on the fast path."""


class KeepCodingError(Exception):
    """`code` is kebab-case and stable; `details` become extra keys of the JSON error."""

    exit_code = 5

    def __init__(self, code: str, message: str, hint: str, **details: object) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint
        self.details = details

    def as_json(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint, **self.details}}


class RefusedError(KeepCodingError):
    """A gate or a validation rejected the request."""

    exit_code = 1


class UsageError(KeepCodingError):
    """The command was called wrongly."""

    exit_code = 2


class PrerequisiteError(KeepCodingError):
    """Something that must exist first is missing: a repository, a project, a program, an extra."""

    exit_code = 3


class OperationalError(KeepCodingError):
    """The environment failed: a lock is held, the disk is full or a file is damaged."""

    exit_code = 4
