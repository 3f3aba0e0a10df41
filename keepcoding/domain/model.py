"""The base class of every model, and readable messages for its validation errors."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, WrapValidator
from pydantic.alias_generators import to_camel

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import counted, one_line

_MAX_PROBLEMS_SHOWN = 50
PROBLEMS_COUNTED = 1000  # describing every problem of a huge input would take many seconds


class Model(BaseModel):
    """Keys are camelCase in JSON and snake_case in Python. Unknown keys are rejected."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,  # a command pays only for the models that it uses
    )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def parse(cls, data: object, what: str, hint: str = "Correct it and try again.") -> Self:
        """Validate outside input. The error lists every problem and where it is."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise invalid(what, problems_in(error, cls), hint) from None


class Problem(Model):
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


def invalid(what: str, problems: Sequence[Problem], hint: str) -> RefusedError:
    shown = problems[:_MAX_PROBLEMS_SHOWN]
    is_too_many = len(problems) > PROBLEMS_COUNTED
    count = f"over {PROBLEMS_COUNTED:,} problems" if is_too_many else counted(len(problems), "problem")
    lines = [f"The {what} has {count}:", *(f"  {problem}" for problem in shown)]
    if len(problems) > len(shown):
        lines.append(f"  and {'many' if is_too_many else len(problems) - len(shown)} more")
    code = "invalid-" + what.replace(" ", "-")
    return RefusedError(code, "\n".join(lines), hint, problems=[problem.as_json() for problem in shown])


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the closest known word, or "" if none is close."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(word[:200].casefold(), by_folded, n=1, cutoff=0.55)
    return f" Did you mean `{by_folded[nearest[0]]}`?" if nearest else ""


def in_words(rule: str) -> WrapValidator:
    """Put this after a `pattern`, so that a mismatch is reported as `rule` and not as a regular expression."""

    def validate(value: object, constrained: Callable[[object], object]) -> object:
        try:
            return constrained(value)
        except ValidationError as error:
            if error.errors()[0]["type"] == "string_pattern_mismatch":
                raise ValueError(rule) from None
            raise

    return WrapValidator(validate)


def problems_in(error: ValidationError, model: type[BaseModel]) -> list[Problem]:
    problems = []
    details = error.errors(include_url=False, include_context=False, include_input=False)
    for number, detail in enumerate(details[: PROBLEMS_COUNTED + 1]):
        message = re.sub(r"^Value error, ", "", detail["msg"])
        if detail["type"] == "extra_forbidden":
            message = "Unknown key."
            if number < _MAX_PROBLEMS_SHOWN:
                message += did_you_mean(str(detail["loc"][-1]), _keys_at(model, detail["loc"][:-1]))
        elif detail["type"] == "missing":
            message = "This key is required."
        elif detail["type"] == "model_type":
            message = "Input should be an object with keys"
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in detail["loc"])
        problems.append(Problem(place=one_line(place.lstrip(".")), message=message))
    return problems


def _keys_at(model: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    for step in location:
        for name, field in model.model_fields.items():
            if step in (name, field.alias):
                model = _model_within(field.annotation) or model
                break
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_within(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, getattr(annotation, "__args__", ()))), None)
