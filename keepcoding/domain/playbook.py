"""What the playbook carries from one project to the next."""

from typing import Any, Literal, Self

from keepcoding.domain.model import Model
from keepcoding.domain.receipt import sha256

Kind = Literal["phase", "failure", "anti-pattern"]


class Lesson(Model):
    id: str
    kind: Kind
    title: str
    detail: str
    template: dict[str, Any] | None = None  # a phase, ready to paste into a plan

    @classmethod
    def of(cls, kind: Kind, title: str, detail: str, template: dict[str, Any] | None = None) -> Self:
        """Build a lesson whose id is a hash of its content, so that a repeated lesson is stored once."""
        lesson = cls(id="", kind=kind, title=title, detail=detail, template=template)
        lesson.id = f"pb-{sha256(lesson.model_dump_json().encode())[:10]}"
        return lesson

    @property
    def commands(self) -> list[str]:
        return list((self.template or {}).get("acceptanceCommands", []))

    @property
    def searchable(self) -> tuple[str, str]:
        """Return the text to index: the title, which weighs most, and everything else."""
        template = self.template or {}
        rest = [self.detail, template.get("id", ""), *template.get("allowedScope", []), *self.commands]
        return self.title, " ".join(rest)

    def __str__(self) -> str:
        if self.kind == "phase":
            return f"A similar phase, {self.title}, was checked by `{'`, `'.join(self.commands)}`"
        if self.kind == "failure":
            return f"Failed before: {self.title}"
        return f"Wrongly assumed before: {self.title} ({self.detail})"
