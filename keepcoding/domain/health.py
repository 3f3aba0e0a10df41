"""One line of what `doctor` reports."""

from typing import Literal

from keepcoding.domain.model import Model


class Check(Model):
    name: str
    outcome: Literal["ok", "warning", "problem"]
    message: str
    hint: str = ""
