"""Link the contract's `doneWhen` items to what proves them."""

from typing import Self

from pydantic import Field, model_validator

from keepcoding.domain.model import Model
from keepcoding.domain.plan import Explanation, Text
from keepcoding.domain.proof import Requirement
from keepcoding.domain.status_report import RequirementLine
from keepcoding.operations.catalogue import Call, Caller, Reply, operation
from keepcoding.operations.project_access import project_of


class ProveInput(Model):
    number: int = Field(description="Counts the doneWhen items from 1.")
    test: Text | None = Field(None, description="A test's id, such as tests/test_cart.py::test_total.")
    command: Text | None = Field(None, description="A command that must exit 0.")

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if bool(self.test) == bool(self.command):
            raise ValueError("Give either a test or a command.")
        return self


class ConfirmInput(Model):
    number: int = Field(description="Counts the doneWhen items from 1.")
    note: Explanation = Field(description="How you know. It goes into the receipt.")


class RequirementReply(Reply, RequirementLine):
    @property
    def exit_code(self) -> int:
        return 1 if self.state == "open" else 0


@operation()
def prove(call: Call, request: ProveInput) -> RequirementReply:
    """Link a doneWhen item to the test or command that proves it, and run that."""
    from keepcoding.workflow.checkpoint import requirements

    with project_of(call) as project:
        linked = requirements.prove(project, request.number, request.test, request.command)
        return _reply(request.number, linked, project.next_step())


@operation(caller=Caller.OPERATOR)
def confirm(call: Call, request: ConfirmInput) -> RequirementReply:
    """Vouch for a doneWhen item that no test can judge."""
    from keepcoding.workflow.checkpoint import requirements

    with project_of(call) as project:
        return _reply(
            request.number, requirements.confirm(project, request.number, request.note), project.next_step()
        )


def _reply(number: int, requirement: Requirement, next_step: str) -> RequirementReply:
    return RequirementReply(**dict(RequirementLine.of(number, requirement)), next_step=next_step)
