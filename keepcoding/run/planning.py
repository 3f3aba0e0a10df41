"""Have an agent write the plan, and let the user accept, edit or reject it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

from keepcoding.agents.answers import answer_in
from keepcoding.agents.launch import AgentTask
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.grants import grants
from keepcoding.domain.plan import Plan
from keepcoding.domain.records import Approval, PlanVersion
from keepcoding.domain.text import counted, one_line
from keepcoding.operations import operator, plans
from keepcoding.run import access, prompts
from keepcoding.run.session import Session
from keepcoding.run.starts import ask_agent
from keepcoding.system.documents.reader import read_document
from keepcoding.workflow.plans.planning import held_plan
from keepcoding.workflow.plans.starter_plan import starter_plan
from keepcoding.workflow.project.team_rules import recorded_rules

MAX_STARTS = 3


class PlanAnswer(NamedTuple):
    choice: Literal["accept", "edit", "reject"]
    text: str = ""  # the edited plan, or what the agent should do differently


AskUser = Callable[[str], PlanAnswer]  # it gets the plan as JSON


def settle_plan(session: Session, ask_user: AskUser | None) -> None:
    """Return once there is a plan that the user has accepted, or that they were not there to be asked about."""
    if _proposed(session)[0] is None:
        _write_plan(session, None)
    draft = ""
    while not (project := session.overview().project).started_ms and not project.finished:
        plan, held = _proposed(session)
        assert plan is not None
        _show(session, plan, held)
        session.activities.clear()
        document = plan.model_dump(mode="json", exclude_defaults=True)
        answer = ask_user and ask_user(draft or json.dumps(document, indent=2, ensure_ascii=False))
        if answer is None or answer.choice == "accept":
            if answer and held:  # the user has just given this answer
                session.call(operator.approve, target=held.id)
            return
        if answer.choice == "edit":
            try:
                _save(session, json.loads(draft := answer.text))
            except (RefusedError, ValueError) as error:
                session.say(f"The edited plan was not saved; edit it again. {error}", "bad")
        elif answer.text:
            session.add_note(
                "", f"The user rejected this plan: {json.dumps(document)}\nThey say: {answer.text}"
            )
            _write_plan(session, plan)
            draft = ""
        else:
            session.call(operator.abandon, reason="The operator rejected the plan.")


def _write_plan(session: Session, rejected: Plan | None) -> None:
    request, file = session.overview().project.prompt, session.repo.root / "plan.json"
    starter = starter_plan(session.repo, request)

    def is_saved() -> bool:
        return _proposed(session)[0] not in (None, rejected)

    for _ in range(MAX_STARTS):
        prompt, before = prompts.plan_prompt(request, starter, session.notes.get("", "")), _stamp(file)
        message, _ = ask_agent(
            session, AgentTask("plan", prompt, session.repo.root, access.read_only()), is_saved
        )
        document = answer_in(message, {"contract", "phases"}, prompts.plan_prompt(request, starter, ""))
        try:
            if is_saved():
                pass
            elif _stamp(file) not in (before, None):
                _save(session, read_document(file, "plan"), file)
            elif document:
                _save(session, document)
            else:
                said = one_line(message.strip()[-300:], 300)
                raise RefusedError("no-plan", f"It wrote no plan. It said: {said or 'nothing'}", "")
        except RefusedError as error:
            problem = error.message
            session.say(f"The plan was not saved. {one_line(problem, 500)}", "warning")
            session.add_note(
                "", f"An earlier start failed. {problem}\n{json.dumps(document) if document else ''}"
            )
        else:
            session.notes.pop("", None)
            return
    hint = f"Its output is in {session.folder}. Run the same command again, or `keep-coding plan save FILE`."
    raise RefusedError("no-plan", f"The agent gave no usable plan in {MAX_STARTS} starts. {problem}", hint)


def _stamp(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_mtime_ns, file.stat().st_size) if file.is_file() else None


def _save(session: Session, document: object, file: Path | None = None) -> None:
    for warning in session.call(plans.plan_save, plan=document, file=file).warnings:
        session.say(f"Warning: {warning}", "warning")


def _proposed(session: Session) -> tuple[Plan | None, Approval | None]:
    """Return the newest plan, with its request if it is held for the operator."""
    with session.open() as project, project.read() as records:
        held, version = held_plan(records)
        version = version or records.latest(PlanVersion)
    return version.plan if version else None, held


def _show(session: Session, plan: Plan, held: Approval | None) -> None:
    with session.open() as project, project.read() as records:
        granted = grants(plan, recorded_rules(records))
    session.say(
        f"The plan has {counted(len(plan.phases), 'phase')}: {one_line(plan.contract.goal, 500)}", "good"
    )
    lines = [f"Done when {number}: {text}" for number, text in enumerate(plan.contract.done_when, 1)]
    lines += [f"`{each.id}`: {each.goal}" for each in plan.phases]
    for line in dict.fromkeys([*lines, *granted, *(held.prompt.splitlines() if held else ())]):
        session.say(f"  {one_line(line, 1000)}", "plain")
