import json
import re

import pytest

from keepcoding.mcp_server import tools
from keepcoding.mcp_server.command_calls import as_tool_calls, with_tool_calls
from keepcoding.operations.catalogue import Caller, all_operations
from tests.support import CHECKOUT


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("complete", "complete_project"),
        ("plan save plan.json", "save_plan"),
        ("init --prompt FILE", "initialize_project"),
        ("start cart --reopen", 'start_phase {"phase_id": "cart", "reopen": true}'),
        (
            'checkpoint cart -m "WHAT IT DID"',
            'checkpoint_phase {"phase_id": "cart", "summary": "WHAT IT DID"}',
        ),
        ("plan amend FILE", 'run_operation {"operation": "plan_amend"}'),
        (
            "prove 2 --test ID",
            'run_operation {"operation": "prove", "arguments": {"number": 2, "test": "ID"}}',
        ),
        ("request --scope a/**", 'run_operation {"operation": "request", "arguments": {"scope": ["a/**"]}}'),
        ("request --help", 'describe_operations {"operation": "request"}'),
        ("approve apr-1", "keep-coding approve apr-1"),
        ("policy allow make", "keep-coding policy allow make"),
    ],
)
def test_a_command_of_the_agent_becomes_a_call(command, call):
    assert as_tool_calls(f"Run `keep-coding {command}`.") == f"Run `{call}`."


def test_the_way_to_declare_untested_code_becomes_an_argument():
    assert (
        as_tool_calls('Say why: `--untested "a.py::f=REASON"`.')
        == 'Say why: `"untested": ["a.py::f=REASON"]`.'
    )


def test_only_advice_is_rewritten():
    text = "`keep-coding complete`"
    reply = with_tool_calls({"text": text, "findings": [{"message": text}]})
    assert reply == {"text": text, "findings": [{"message": "`complete_project`"}]}


def test_every_command_in_a_message_becomes_a_call_that_exists():
    offered, operations = tools.offered(all_tools=False), all_operations()
    source = "\n".join(path.read_text(encoding="utf-8") for path in CHECKOUT.glob("keepcoding/**/*.py"))
    for command in set(re.findall(r"`keep-coding [a-z][^`\n]*`", source)):
        name, _, rest = as_tool_calls(command).strip("`").partition(" ")
        if name == "keep-coding":
            operation = operations.get(rest.split()[0].replace("-", "_"))
            assert not operation or operation.caller is Caller.OPERATOR, command
            continue
        arguments = json.loads(rest or "{}")
        assert set(arguments) <= set(offered[name].input.model_fields), command
        if name == "run_operation":
            fields = operations[arguments["operation"]].input.model_fields
            assert set(arguments.get("arguments", {})) <= set(fields), command
