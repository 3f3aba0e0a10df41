"""List the MCP tools, and run one with progress and cancellation."""

import math
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any, TextIO, cast

import anyio
from anyio.abc import ObjectReceiveStream
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from keepcoding import __version__
from keepcoding.domain.errors import UsageError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.text import one_line
from keepcoding.mcp_server import replies
from keepcoding.mcp_server.access_limits import AccessLimits
from keepcoding.mcp_server.questions import Questions
from keepcoding.mcp_server.standard_input import Messages, take_standard_input
from keepcoding.mcp_server.tools import listing, offered
from keepcoding.operations.catalogue import Call
from keepcoding.system.failures import explain

INSTRUCTIONS = (
    "Keep Coding carries a long job through a plan of phases, each ended by a checkpoint whose gates pass. "
    "Call get_context to see where things stand, and follow each reply's nextStep. A `keep-coding` "
    "command in a reply is for the user to run. If you cannot go on, call run_operation with "
    "`block`; never say that work is done which has not passed."
)


def build(limits: AccessLimits, *, all_tools: bool = False) -> Server[Any]:
    handler = _ToolHandler(limits, all_tools)
    return Server(
        "keep-coding",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=handler.list_tools,
        on_call_tool=handler.call_tool,
    )


def serve_standard_streams(server: Server[Any]) -> None:
    """Serve until the host closes standard input."""

    async def serve() -> None:
        def refuse(error: types.JSONRPCError) -> None:
            anyio.from_thread.run(outgoing.send, SessionMessage(error))

        messages = Messages(take_standard_input(), refuse)
        async with stdio_server(anyio.wrap_file(cast("TextIO", messages))) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
        if messages.failure:
            raise messages.failure

    anyio.run(serve)


class _ToolHandler:
    def __init__(self, limits: AccessLimits, all_tools: bool) -> None:
        self._limits = limits
        self._all_tools = all_tools
        self._tools = offered(all_tools=all_tools)
        self._questions = Questions()

    @cached_property
    def _listed(self) -> list[types.Tool]:
        needs_root = self._limits.working_directory is None
        return [
            listing(tool, brief=not self._all_tools, needs_root=needs_root) for tool in self._tools.values()
        ]

    async def list_tools(self, context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._listed)

    async def call_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """Run a tool, and then ask the user about any request that it raised."""
        if resumed := await self._questions.resume(params):
            return resumed
        directory = None
        # Over HTTP, the client could be the agent itself.
        if self._limits.allowed_roots is None and Questions.can_ask(context):
            with suppress(UsageError):
                directory = self._limits.directory((params.arguments or {}).get("project_root"))
        if directory is None:
            return await self._run_tool(context, params)
        earlier = await anyio.to_thread.run_sync(Questions.waiting, directory)
        result = await self._run_tool(context, params)
        waiting = await anyio.to_thread.run_sync(Questions.waiting, directory)
        raised = {name: prompt for name, prompt in waiting.items() if name not in earlier}
        return await self._questions.ask(context, directory, raised, result) if raised else result

    async def _run_tool(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """Run a tool. On cancellation, signal the operation and wait for it to stop its commands and clean up."""
        cancelled = threading.Event()
        sender, messages = anyio.create_memory_object_stream[str](math.inf)

        def progress(message: str) -> None:
            if not cancelled.is_set():
                anyio.from_thread.run_sync(sender.send_nowait, message, token=loop)

        loop = anyio.lowlevel.current_token()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_forward_progress, messages, context, cancelled)
            with sender:
                result = await anyio.to_thread.run_sync(self._answer, params, progress, cancelled)
        return result

    def _answer(
        self, params: types.CallToolRequestParams, progress: Callable[[str], None], cancelled: threading.Event
    ) -> types.CallToolResult:
        arguments = dict(params.arguments or {})
        try:
            tool = self._tools.get(params.name)
            if tool is None:
                message = (
                    f"There is no tool `{one_line(params.name)}`.{did_you_mean(params.name, self._tools)}"
                )
                raise UsageError(
                    "unknown-tool", message, "`describe_operations` lists what `run_operation` can do."
                )
            directory = self._limits.directory(arguments.pop("project_root", None))
            call = Call(directory, progress, cancelled, self._limits.commands(directory))
            reply = tool.perform(call, tool.input.parse(arguments, "input"))
        except Exception as error:
            return replies.result(explain(error).as_json(), is_error=True)
        # It has been validated, and the reply is only a little longer than that.
        asked = arguments.get("max_chars")
        return replies.result(
            reply.as_json(),
            max_characters=max(replies.MAX_CHARACTERS, 2 * asked if isinstance(asked, int) else 0),
        )


async def _forward_progress(
    messages: ObjectReceiveStream[str], context: ServerRequestContext[Any], cancelled: threading.Event
) -> None:
    """Forward progress until the operation ends. If this task ends first, the caller has cancelled."""
    steps = count(1)
    try:
        async with messages:
            async for message in messages:
                await context.session.report_progress(next(steps), message=one_line(message))
    finally:
        cancelled.set()
