"""The prompt of each step. An agent starts with no memory and no skill, so each one teaches what it needs."""

import json
from collections.abc import Sequence
from typing import Any

from keepcoding.domain.records import PhaseState
from keepcoding.domain.status_report import RequirementLine
from keepcoding.domain.verdicts import GateResult

_MAX_FINDINGS = 20
_UNATTENDED = (
    "`keep-coding run` started you, and nobody is watching. A fresh agent does each step of this job."
)
_PLAN = """\
Your step is to write the plan. Read the code first, and change nothing.

- Keep phases small: one behaviour, a few files, one commit that a person can review. Order them with \
`dependencies`. Set `parallelSafe` on phases that need nothing from each other and whose scopes do not overlap.
- `allowedScope` lists the globs that a phase may change, including its tests. If it must change what an existing \
test expects, also name that file in `rewritesTests`.
- `acceptanceCommands` run with no shell, and must fail while the work is missing or wrong. They and \
`selectiveTests` are the only checks that the phase's agent may run.
- A phase must bring a test that fails before its change and passes after it. If it adds no behaviour, set \
`verificationKind` to `maintenance` (refactoring, upgrades), `tests` or `non-code`.
- Write each `doneWhen` item so that one test or command of its own can judge it. Together they cover the request. \
The contract may also have `constraints` and `nonGoals`.

End your last message with the whole plan as one JSON object, in a ```json block. Start from this one:"""
_WORK = """\
Your step is the phase `{phase}`, and no other. Do its work in this folder, inside its scope, and run its commands. \
Do not commit or push. When you exit, `run` makes the checkpoint, whose gates must pass:

- Unless the phase's `verificationKind` says otherwise, add a test that fails without your change and passes with it.
- Each new function needs a test that checks its result: the gates break the function, and a test must notice.
- Never weaken, skip or delete a test or a check to get through. "Blocked" is a good answer; a false "done" is not.

End your last message with a report: one JSON object in a ```json block. Leave out the keys that you do not need.

- "summary": the commit message, in the repository's style.
- "prove": {{"N": "TEST_ID"}} links requirement N of "Done when" to its own test, such as tests/test_a.py::test_b, \
if this phase meets it. "proveCommand": {{"N": "COMMAND"}} links it to a command.
- "untested": {{"PATH::FUNCTION": "why no test can reach it"}}
- "decisions": {{"what you chose": "why"}}, for the agents after you.
- If you cannot finish, give one of these instead: "needScope": {{"GLOB": "why"}}, "question": "for the operator", \
"blocked": "what you tried, and what is missing", or {amendment}."""
_AMENDMENT = '"amendment": {"reason": "why", "addPhases": [PHASE], "phasePatches": {"PHASE_ID": {FIELDS}}}'
_FINISH = f"""\
Every phase has passed, but `keep-coding complete` refuses. Your step is to say what settles that. Read the code and \
the tests, and change nothing. End your last message with one JSON object in a ```json block, with the keys that apply:

- "prove": {{"N": "TEST_ID"}} links requirement N to a test that shows it and proves no other requirement, such as \
tests/test_a.py::test_b. "proveCommand": {{"N": "COMMAND"}} links it to a command.
- "reopen": "PHASE_ID", if code or a test in that phase's scope must change. Say what in "summary".
- {_AMENDMENT}, if it takes a new phase.
- "blocked": "why", if only a person can judge a requirement, or it cannot be met."""


def plan_prompt(request: str, starter: dict[str, Any], note: str) -> str:
    return _joined(_PLAN, _block(starter), _section("The request", request), _section("To put right", note))


def work_prompt(request: str, phase: PhaseState, brief: str, refusal: str) -> str:
    spec = phase.spec.model_dump(mode="json", exclude_defaults=True)
    return _joined(
        _WORK.format(phase=phase.id, amendment=_AMENDMENT),
        _section("Your phase", _block(spec)),
        _section("The request", request),
        _without_next_step(brief),
        _section("To put right, in the work that is already there", refusal),
    )


def finish_prompt(
    request: str, phases: Sequence[PhaseState], items: Sequence[RequirementLine], refusal: str
) -> str:
    fields = {"id", "goal", "allowed_scope", "acceptance_commands"}
    specs = [each.spec.model_dump(mode="json", include=fields) for each in phases]
    return _joined(
        _FINISH,
        _section("The request", request),
        _section("The phases", "\n".join(f"- {json.dumps(each, ensure_ascii=False)}" for each in specs)),
        _section(
            "The requirements", "\n".join(f"{each.number}. {each.state}: {each.text}" for each in items)
        ),
        _section("Why it refuses", refusal),
    )


def refusal_text(gates: Sequence[GateResult]) -> str:
    lines = []
    for gate in (each for each in gates if each.refuses):
        for finding in [each for each in gate.findings if each.severity != "note"][:_MAX_FINDINGS]:
            place = f", {finding.path}" if finding.path else ""
            lines.append(f"- {gate.name} ({finding.code}{place}): {finding.message}")
            lines += [f"    {line}" for line in (finding.excerpt or "").splitlines()]
    return "\n".join(lines)


def _without_next_step(brief: str) -> str:
    """The brief ends by naming the command that `run` itself runs."""
    return brief.rpartition("\n## Next")[0].strip() or brief


def _block(document: object) -> str:
    return f"```json\n{json.dumps(document, indent=1, ensure_ascii=False)}\n```"


def _section(title: str, text: str) -> str:
    return text and f"# {title}\n\n{text}"


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, [_UNATTENDED, *parts])) + "\n"
