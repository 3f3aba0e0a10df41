"""One line of what `doctor` reports."""

from typing import Literal, Self

from keepcoding.domain.model import Model


class Check(Model):
    name: str
    outcome: Literal["ok", "warning", "problem"]
    message: str
    hint: str = ""

    @classmethod
    def ok(cls, name: str, message: str, hint: str = "") -> Self:
        return cls(name=name, outcome="ok", message=message, hint=hint)

    @classmethod
    def warning(cls, name: str, message: str, hint: str) -> Self:
        return cls(name=name, outcome="warning", message=message, hint=hint)

    @classmethod
    def problem(cls, name: str, message: str, hint: str) -> Self:
        return cls(name=name, outcome="problem", message=message, hint=hint)
