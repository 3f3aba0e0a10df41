"""Hold a project to the team's rules as they were when it began, and to any that were added since."""

from contextlib import suppress
from functools import reduce
from operator import or_

from keepcoding.domain.codes import EventType
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.records import Approval, Event
from keepcoding.domain.team_rules import TeamRules
from keepcoding.gates.team_rules import read_rules
from keepcoding.git.repository import Repository
from keepcoding.store.records import Records
from keepcoding.store.transaction import Transaction


def recorded_rules(records: Records) -> TeamRules:
    events = records.all(Event, type=EventType.RULES_RECORDED)
    return reduce(or_, (TeamRules.model_validate(each.data["rules"]) for each in events), TeamRules())


def record_rules(transaction: Transaction, repo: Repository) -> TeamRules:
    """Add HEAD's rules to the project's, and return them all. A bad file is left for the gates to refuse."""
    rules = before = recorded_rules(transaction)
    with suppress(RefusedError):
        rules |= read_rules(repo, "HEAD")
    if rules != before:
        transaction.event(EventType.RULES_RECORDED, rules=rules.as_json())
    return rules


def rules_warnings(repo: Repository) -> list[str]:
    try:
        read_rules(repo, "HEAD")
    except RefusedError as error:
        return [f"No checkpoint can pass yet. {error.message} {error.hint}"]
    return []


def lacks_plan_approval(records: Records, rules: TeamRules) -> bool:
    is_approved = records.count(Approval, kind="plan", status="approved")
    return rules.approve_plan and records.project.started_ms is None and not is_approved
