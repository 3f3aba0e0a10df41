"""The report that ends an agent's last message. It lets an agent work in a sandbox that cannot reach the journal."""

from typing import Any

from pydantic import ConfigDict

from keepcoding.agents.answers import answer_in
from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import Model
from keepcoding.operations import requirements
from keepcoding.run.session import Session
from keepcoding.run.starts import label


class AgentReport(Model):
    model_config = ConfigDict(extra="ignore")

    summary: str | None = None
    prove: dict[int, str] | None = None
    prove_command: dict[int, str] | None = None
    untested: dict[str, str] | None = None
    decisions: dict[str, str] | None = None
    need_scope: dict[str, str] | None = None
    question: str | None = None
    blocked: str | None = None
    amendment: dict[str, Any] | None = None
    reopen: str | None = None


def report_in(message: str, prompt: str = "") -> AgentReport:
    keys = {field.alias or name for name, field in AgentReport.model_fields.items()}
    return AgentReport.parse(answer_in(message, keys, prompt) or {}, "report")


def link_requirements(session: Session, name: str, report: AgentReport) -> None:
    """A link that fails is left to the last step, which hears why."""
    for kind, links in (("test", report.prove), ("command", report.prove_command)):
        for number, target in (links or {}).items():
            session.begin(name, f"linking requirement {number}")
            try:
                linked = session.call(requirements.prove, name, number=number, **{kind: target})
                session.say(
                    f"{label(name)}Requirement {linked.line}", "warning" if linked.exit_code else "good"
                )
            except (RefusedError, PrerequisiteError) as error:
                session.say(f"{label(name)}Requirement {number} was not linked. {error.message}", "warning")
                session.add_note("", f"Requirement {number}: {error.message} {error.hint}")
