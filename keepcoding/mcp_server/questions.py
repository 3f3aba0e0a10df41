"""Put a new request for approval to the user through the host's own form (MCP elicitation).

Only an explicit choice counts. A host with nobody in front of it declines, cancels or accepts an empty form,
and then the request keeps waiting.
"""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import printable
from keepcoding.mcp_server import replies
from keepcoding.operations import operator
from keepcoding.operations.catalogue import Call
from keepcoding.system.failures import explain

_WAIT_SECONDS = 1800  # less than the hosts' time limit for a tool
_FORM = {
    "type": "object",
    "properties": {
        # The first choice is harmless, in case a host picks it by itself.
        "answer": {"type": "string", "title": "Your answer", "enum": ["later", "approve", "reject"]},
        "note": {"type": "string", "title": "A note for the agent"},
    },
    "required": ["answer"],
}


@dataclass
class _OpenQuestions:
    directory: Path
    prompts: dict[str, str]  # by the request's id
    result: types.CallToolResult  # of the tool that raised them


class Questions:
    def __init__(self) -> None:
        self._open: dict[str, _OpenQuestions] = {}  # those that the client answers by calling the tool again

    @staticmethod
    def can_ask(context: ServerRequestContext[Any]) -> bool:
        capabilities = context.session.client_capabilities
        elicitation = capabilities.elicitation if capabilities else None
        return elicitation is not None and (elicitation.form is not None or elicitation.url is None)

    @staticmethod
    def waiting(directory: Path) -> dict[str, str]:
        """Return the questions that this server may ask. One that an agent's shell started may ask none."""
        with suppress(KeepCodingError):
            if prompts := operator.pending_requests(Call(directory)):
                operator.require_a_person(Call(directory))
                return prompts
        return {}

    async def ask(
        self,
        context: ServerRequestContext[Any],
        directory: Path,
        prompts: dict[str, str],
        result: types.CallToolResult,
    ) -> types.CallToolResult | types.InputRequiredResult:
        questions = _OpenQuestions(directory, prompts, result)
        messages = {name: f"Keep Coding asks you: {printable(text)}" for name, text in prompts.items()}
        if not context.session.can_send_request:  # from protocol 2026-07-28, a server sends no requests
            self._open[token := secrets.token_hex(16)] = questions
            requests: types.InputRequests = {
                name: types.ElicitRequest(
                    params=types.ElicitRequestFormParams(message=text, requested_schema=_FORM)
                )
                for name, text in messages.items()
            }
            return types.InputRequiredResult(input_requests=requests, request_state=token)
        answers: dict[str, object] = {}
        with anyio.move_on_after(_WAIT_SECONDS), suppress(MCPError, ValueError):
            for name, text in messages.items():
                answers[name] = await context.session.elicit_form(text, _FORM, context.request_id)
        return await anyio.to_thread.run_sync(_with_answers, questions, answers)

    async def resume(self, params: types.CallToolRequestParams) -> types.CallToolResult | None:
        """Finish a call that the client repeats with the user's answers. Return None for any other call."""
        questions = self._open.pop(params.request_state or "", None)
        if questions is None:
            return None
        return await anyio.to_thread.run_sync(_with_answers, questions, dict(params.input_responses or {}))


def _with_answers(questions: _OpenQuestions, answers: Mapping[str, object]) -> types.CallToolResult:
    """Apply the answers, and return the tool's result with them added."""
    reply, outcomes = dict(questions.result.structured_content or {}), []
    for name in questions.prompts:
        form = answers.get(name)
        content = (
            form.content or {} if isinstance(form, types.ElicitResult) and form.action == "accept" else {}
        )
        if operation := {"approve": operator.approve, "reject": operator.reject}.get(
            str(content.get("answer"))
        ):
            try:
                outcomes.append(
                    operation(
                        Call(questions.directory), target=name, note=content.get("note") or ""
                    ).as_json()
                )
                reply["nextStep"] = outcomes[-1]["nextStep"]
            except KeepCodingError as error:
                outcomes.append(explain(error).as_json())
    return replies.result({"operatorAnswers": outcomes, **reply}) if outcomes else questions.result
