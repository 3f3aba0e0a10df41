"""Define the MCP tools. Each is an operation of the catalogue, or a thin adapter over one."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from mcp import types
from pydantic import Field

from keepcoding.domain.errors import RefusedError, UsageError
from keepcoding.domain.model import Model, did_you_mean
from keepcoding.domain.text import one_line
from keepcoding.mcp_server import original_tools
from keepcoding.mcp_server.adapter import AnyOperation, adapted
from keepcoding.mcp_server.schemas import schema_of
from keepcoding.operations.catalogue import Call, Caller, Reply, all_operations, operation

DEFAULT_TOOLS = (
    "get_context",
    "initialize_project",
    "save_plan",
    "start_phase",
    "checkpoint_phase",
    "complete_project",
    "describe_operations",
    "run_operation",
)
# These write only to the journal, and run no command. Any other that writes is assumed to do anything.
_JOURNAL_ONLY = {
    *("initialize_project", "save_plan", "amend_plan", "start_phase", "request_approval", "block", "request"),
    *("record_decision", "record_failure", "record_budget_usage", "record_assumption", "link_assumption"),
    *("confirm_assumption", "invalidate_assumption", "expand_correction_scope"),
}


def agent_operations() -> dict[str, AnyOperation]:
    """Return the agent's operations, without inputs that name a file on the caller's disk."""

    def without_files(each: AnyOperation) -> AnyOperation:
        fields = each.input.model_fields
        files = [
            name for name, field in fields.items() if Path in (field.annotation, *get_args(field.annotation))
        ]
        return adapted(each, each.name, without=files) if files else each

    return {
        name: without_files(each) for name, each in all_operations().items() if each.caller is Caller.AGENT
    }


def offered(*, all_tools: bool) -> dict[str, AnyOperation]:
    operations = agent_operations()
    tools = {tool.name: tool for tool in (*original_tools.TOOLS, *_generic_tools(operations))}
    if not all_tools:
        return {name: tools[name] for name in DEFAULT_TOOLS}
    return tools | {
        name: each for name, each in operations.items() if name not in {*tools, *original_tools.COVERED}
    }


def listing(tool: AnyOperation, *, brief: bool, needs_root: bool) -> types.Tool:
    schema = schema_of(tool.input, brief=brief)
    root = "The repository's absolute path." if needs_root else "By default, the working directory."
    schema["properties"]["project_root"] = {"type": "string", "description": root}
    if needs_root:
        schema["required"] = ["project_root", *schema.get("required", ())]
    if tool.read_only:
        hints = types.ToolAnnotations(read_only_hint=True)
    elif tool.name in _JOURNAL_ONLY:
        hints = types.ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
    else:
        hints = types.ToolAnnotations(read_only_hint=False)
    return types.Tool(name=tool.name, description=tool.summary, input_schema=schema, annotations=hints)


class DescribeInput(Model):
    operation: str | None = Field(None, description="Leave it out to list them all.")


class DescribeReply(Reply):
    operations: dict[str, str]
    arguments: dict[str, Any] | None = Field(None, exclude_if=lambda schema: schema is None)


class RunInput(Model):
    operation: str
    arguments: dict[str, Any] = Field({}, description="As describe_operations gives them.")


def _generic_tools(operations: Mapping[str, AnyOperation]) -> list[AnyOperation]:
    """Return two tools that reach every operation, which keeps the default list of tools short."""

    def find(name: str) -> AnyOperation:
        """Find an operation by its name, by its command as a next step spells it, or by the original tool's name."""
        words = name.lower().removeprefix("keep-coding").replace("-", " ").split()
        known = {**{tool.name: tool for tool in original_tools.TOOLS}, **operations}
        if found := known.get("_".join(words)):
            return found
        if "_".join(words) in all_operations():
            message = f"`{one_line(name)}` is the operator's to run, in a terminal."
            raise RefusedError("operator-only", message, "Tell the user what you need, and why.")
        message = f"There is no operation `{one_line(name)}`.{did_you_mean(name, operations)}"
        raise UsageError("unknown-operation", message, "`describe_operations` lists them.")

    @operation(read_only=True)
    def describe_operations(call: Call, request: DescribeInput) -> DescribeReply:
        """List what run_operation can do, or give one operation's arguments."""
        if not request.operation:
            summaries = {name: each.summary.partition("\n")[0] for name, each in operations.items()}
            return DescribeReply(operations=summaries, next_step="Name one here to see its arguments.")
        found = find(request.operation)
        return DescribeReply(
            operations={found.name: found.summary},
            arguments=schema_of(found.input),
            next_step="Call run_operation with these.",
        )

    @operation()
    def run_operation(call: Call, request: RunInput) -> Reply:
        found = find(request.operation)
        hint = f"`describe_operations` gives the arguments of {found.name}."
        reply: Reply = found.perform(call, found.input.parse(request.arguments, "input", hint))
        return reply

    summary = (
        f"Run any `keep-coding` command of the agent's, by its operation: {_abbreviated_names(operations)}."
    )
    return [describe_operations, adapted(run_operation, "run_operation", summary=summary)]


def _abbreviated_names(operations: Mapping[str, AnyOperation]) -> str:
    """Abbreviate the names as a shell would, such as `plan_{amend,save}`."""
    families: dict[str, list[str]] = {}
    for name in operations:
        families.setdefault(name.partition("_")[0], []).append(name)
    return ", ".join(
        f"{first}_{{{','.join(name.partition('_')[2] for name in names)}}}"
        if len(names) > 1 and first not in names
        else ", ".join(names)
        for first, names in families.items()
    )
