"""What people write: text, documents, plans, policies, task lists."""

import json
import re

from keepcoding.domain import globs
from keepcoding.domain.amendments import amended, differences
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.plan import Amendment
from keepcoding.domain.plan_rules import parse_plan, plan_warnings, scope_problem
from keepcoding.domain.policy import Policy
from keepcoding.domain.records import PhaseState
from keepcoding.domain.text import decode, one_line
from keepcoding.domain.weakening import weakenings
from keepcoding.evaluation.config import Config
from keepcoding.system.documents.reader import parse_document
from keepcoding.workflow.plans.importing.drafting import as_text, draft_of, read_task_list
from keepcoding.workflow.plans.importing.mentions import Mentions
from scripts.fuzzing.target import CHECKOUT, joined, parts_of, target

_PHASE = {
    "id": "cart",
    "goal": "Improve some things in shop/cart.py",
    "allowedScope": ["shop/**", "tests/{a,b}_*.py"],
    "acceptanceCommands": ["A=1 python -m pytest -q 'tests/a b.py'"],
    "budget": {"maxTokens": 1000},
}
_CONTRACT = {
    "goal": "Extend the shop's cart",
    "deliverables": ["count()"],
    "doneWhen": ["all the tests still pass"],
    "selectiveTests": {"commandTemplate": "pytest {tests}", "fullSuiteCommands": ["pytest"]},
}
_PLAN = {"contract": _CONTRACT, "phases": [_PHASE, {**_PHASE, "id": "bill", "dependencies": ["cart"]}]}
_AMENDMENT = {
    "reason": "The bill needs tax",
    "addPhases": [{**_PHASE, "id": "tax", "maxAttempts": 2}],
    "supersedePhaseIds": ["cart"],
    "contractPatch": {"budget": {"maxCostUsd": 2.5}},
    "phasePatches": {"bill": {"allowedScope": ["**"], "rewritesTests": ["tests/*"]}},
}
_POLICY = {
    "extraExecutables": ["terraform"],
    "allowedCommands": ["pytest -q {tests}", ["make", "test"]],
    "fixedEnvironment": {"TZ": "UTC"},
    "sandbox": "Process",
    "maxTimeoutMs": 60_000,
}


@target("Zoë\r\n", "a\rb".encode("utf-16"), "Größe".encode("cp1252"), "# 計画\n".encode("utf-16-be"))
def decoding(data: bytes) -> None:
    """Any bytes become storable text, and text reads the same however it was saved."""
    text = decode(data)
    assert "\r" not in text
    assert decode(text.encode("utf-16")) == decode(text.encode("utf-8-sig")) == text or "\0" in text
    assert decode(text.replace("\n", "\r\n").encode()) == text or "\0" in text
    assert len(one_line(text, 40)) <= 40


@target(
    '// note\n{"a": [1, 2.5e3, null,], /* b */ "c": {"d": "\\u00e9"},}',
    "```yaml\na: &x [1, {b: 2026-01-02}]\nc: *x\n<<: {d: !!str 1}\ne: |\n  text\n```\n",
    '# note\n[a.b]\nc = "d"\n[[e]]\nf = 1979-05-27T07:32:00Z\n',
)
def documents(data: bytes) -> None:
    """JSON, TOML or YAML is read or refused, and plain JSON reads as `json` reads it."""
    text = decode(data)
    parse_document(text, "document")
    try:
        expected = json.loads(text)
    except ValueError:
        return
    assert repr(parse_document(text, "document", ".json")) == repr(expected)


@target(joined(json.dumps(_PLAN), json.dumps(_AMENDMENT)))
def plans(data: bytes) -> None:
    """A plan that is accepted can be stored and read again, fenced and amended."""
    written, amendment = parts_of(data, 2)
    plan = parse_plan(parse_document(written, "plan"))
    assert parse_plan(json.loads(plan.model_dump_json())) == plan
    assert weakenings(plan, plan) == []
    plan_warnings(plan)
    re.compile(globs.as_regex(pattern for phase in plan.phases for pattern in phase.allowed_scope))
    states = {each.id: PhaseState(id=each.id, position=0, spec=each) for each in plan.phases}
    later = amended(plan, Amendment.parse(parse_document(amendment, "amendment"), "amendment"), states)
    weakenings(plan, later)
    differences(plan, later)


@target(json.dumps(_POLICY), (CHECKOUT / "evaluation/configs/codex.toml").read_bytes())
def settings(data: bytes) -> None:
    """A policy or an evaluation's configuration that is accepted can be stored and read again."""
    document = parse_document(decode(data), "settings")
    model = Config if isinstance(document, dict) and "baseline" in document else Policy
    read = model.parse(document, "settings")
    try:
        assert model.parse(json.loads(read.model_dump_json()), "settings") == read
    except RefusedError as error:
        raise AssertionError(error.message) from None


@target(
    joined("src/**/*.{ts,tsx}", "src/a/*.ts", "src/a/b.ts"),
    joined("./app/[id]/", "app/**", "app/[id]/page.tsx"),
    joined("a?[!b-d]*\\c", "*/c", "abe/c"),
    joined("docs", "docs/{1..3}.md", "docs/2.md"),
)
def scopes(data: bytes) -> None:
    """The fence agrees with the gate, and `covers` and `may_overlap` err on the safe side."""
    first, second, path = parts_of(data, 3)
    if scope_problem(first) or scope_problem(second) or {"", ".", ".."} & set(path.split("/")):
        return
    in_first, in_second = globs.matches(path, [first]), globs.matches(path, [second])
    assert bool(re.match(globs.as_regex([first, second]), path)) == (in_first or in_second)
    assert globs.covers([first], first)
    # A name with a dot is taken for a file's.
    is_below_a_file = any("." in folder[1:] for folder in path.split("/")[:-1])
    if in_second and not is_below_a_file:
        assert globs.may_overlap(first, second) if in_first else not globs.covers([first], second)


@target(
    "---\ndescription: x\n---\n# Tasks: Shop\n## Phase 1: User Story 1 - Pay (Priority: P1) [US1]\n"
    "**Goal**: Pay less\n**Independent Test**: Run `pytest -q`\n\n"
    "- [ ] T001 Edit shop/cart.py::total <!-- soon -->\n  - [x] see `docs/`\n### T002 Ship\n```\n- [ ] no\n```\n",
    "## 1. Setup\n- [ ] 1.1 Add **cart.py**: now\n- [x] 1.2 Run `make test`\n\nMore\n----\n* [ ] 2.1 Go\n",
    '{"master": {"tasks": [{"id": 1, "title": "Cart", "status": "done", "details": "a <info added on x>b"},'
    ' {"id": 2, "title": "Bill", "dependencies": [1, "3.1"], "subtasks": ["Print", {"title": "Add"}]}]}}',
)
def task_lists(data: bytes) -> None:
    """A draft can be written, and its phases have distinct ids and depend only on each other."""
    tasks = read_task_list(decode(data), None, None)
    draft = draft_of(tasks, Mentions(["shop/cart.py", "docs/a.md"]), None, include_done=False)
    phases = json.loads(as_text(draft.plan).encode())["phases"]
    ids = {phase["id"] for phase in phases}
    assert len(ids) == len(phases)
    assert all(set(phase["dependencies"]) <= ids - {phase["id"]} for phase in phases)
    assert not any(problem.place.endswith(".id") for problem in draft.to_fill_in)
