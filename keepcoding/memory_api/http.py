"""Serve memory over HTTP, with the routes remember, search and state."""

from collections.abc import Awaitable, Callable, Collection
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from keepcoding import __version__
from keepcoding.domain.errors import KeepCodingError, RefusedError, UsageError
from keepcoding.domain.model import Model, Problem, invalid
from keepcoding.domain.text import one_line
from keepcoding.memory.facts import MemoryNotFoundError
from keepcoding.memory.inputs import NewEpisode, NodeQuery, SearchQuery
from keepcoding.memory.results import NodeState, Remembered, SearchResults
from keepcoding.memory.settings import variable
from keepcoding.system.failures import explain
from keepcoding.system.http.guard import ANY_HOST, HttpGuard, is_loopback
from keepcoding.system.telemetry import span
from keepcoding.workflow.knowledge.search import KnowledgeBase

MAX_BODY_BYTES = 2 * 1024 * 1024

_CODES = {400: "ValidationError", 404: "NotFound", 500: "ProcessingError"}
_BODIES: dict[str, type[Model]] = {"/v1/episodes": NewEpisode, "/v1/search": SearchQuery}
_SEE_THE_SCHEMA = "See /openapi.json."


class ErrorBody(Model):
    code: str
    message: str
    hint: str
    episode_id: str | None = None
    problems: list[Problem] | None = None


class ErrorReply(Model):
    error: ErrorBody


def guarded_app(
    knowledge: KnowledgeBase, host: str = "127.0.0.1", allowed_hosts: Collection[str] = ()
) -> HttpGuard:
    """Return the app.

    One that other machines can reach needs a configured token, and accepts any Host unless some are named.
    """
    secret = knowledge.memory.settings.token
    exposed = not all(map(is_loopback, (host, *allowed_hosts)))
    if exposed and secret is None:
        raise UsageError(
            "token-required",
            "A bearer token is required to serve memory beyond this machine.",
            f"Set {variable('token')} to a long random secret, or serve on loopback with no --allow-host.",
        )
    return HttpGuard(
        _app(knowledge),
        allowed_hosts=allowed_hosts or ([ANY_HOST] if exposed else []),
        token=secret.get_secret_value() if secret else None,
        max_body_bytes=MAX_BODY_BYTES,
    )


def _app(knowledge: KnowledgeBase) -> FastAPI:
    app = FastAPI(
        title="Keep Coding memory",
        version=__version__,
        docs_url=None,  # both pages load their scripts from a CDN
        redoc_url=None,
        # The guard checks the token; this only puts it in the schema.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if knowledge.memory.settings.token else [],
    )

    @app.post("/v1/episodes", operation_id="remember", responses=_error_responses(400, 500))
    def remember(episode: NewEpisode) -> Remembered:
        """Store an episode. After a 500 that names an `episodeId` it is stored, and may be sent again."""
        return knowledge.memory.remember(episode)

    @app.post("/v1/search", operation_id="search", responses=_error_responses(400, 500))
    def search(question: SearchQuery) -> SearchResults:
        """The best hits first."""
        return knowledge.search(question)

    @app.get("/v1/state/{nodeId:path}", operation_id="state", responses=_error_responses(400, 404, 500))
    def state(
        node: Annotated[str, Path(alias="nodeId", examples=["node-Person|Alice"])],
        at: Annotated[str | None, Query(description="Valid time, in ISO 8601.")] = None,
        known_at: Annotated[str | None, Query(alias="knownAt", description="Transaction time.")] = None,
        history: bool = False,
    ) -> NodeState:
        """A node and the facts that hold of it."""
        asked = {"node": node, "at": at or None, "knownAt": known_at or None, "history": history}
        return knowledge.memory.state(NodeQuery.parse(asked, "request", _SEE_THE_SCHEMA))

    app.middleware("http")(_traced_and_explained)
    app.add_exception_handler(RequestValidationError, _invalid_request)
    app.add_exception_handler(HTTPException, _no_such_route)
    return app


def _error_responses(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe the error responses. Naming a default keeps FastAPI from listing its 422, which is never sent."""
    named: dict[int | str, str] = {status: _CODES[status] for status in statuses}
    named["default"] = "401 token, 403 Origin, 413 body size or 421 Host"
    return {
        status: {"model": ErrorReply, "description": description} for status, description in named.items()
    }


async def _traced_and_explained(
    request: Request, proceed: Callable[[Request], Awaitable[Response]]
) -> Response:
    with span("memory.http", request.headers) as traced:
        try:
            response = await proceed(request)
        except Exception as raised:
            error = explain(raised)
            response = _error_response(_status_of(error), error)
        # The path would give away the name of a node.
        route = getattr(request.scope.get("route"), "path", "")
        traced.attributes |= {
            "http.request.method": request.method,
            "http.route": route,
            "http.response.status_code": response.status_code,
        }
        traced.set(outcome={4: "refused", 5: "error"}.get(response.status_code // 100, "ok"))
        return response


def _status_of(error: KeepCodingError) -> int:
    if isinstance(error, MemoryNotFoundError):
        return 404
    return 400 if isinstance(error, RefusedError) else 500


def _error_response(status: int, error: KeepCodingError) -> JSONResponse:
    code = _CODES.get(status) or HTTPStatus(status).phrase.replace(" ", "")
    body = ErrorBody.model_validate(
        {**error.details, "code": code, "message": error.message, "hint": error.hint}
    )
    return JSONResponse({"error": body.model_dump(mode="json", exclude_none=True)}, status)


def _invalid_request(request: Request, raised: Exception) -> Response:
    """Word the error as the command line does. FastAPI's own reply would quote the input, including any secret."""
    assert isinstance(raised, RequestValidationError)
    shape = _BODIES.get(request.url.path)
    if shape and isinstance(raised.body, dict):
        try:
            shape.parse(raised.body, "request", _SEE_THE_SCHEMA)
        except RefusedError as error:
            return _error_response(400, error)
    problems = [Problem(place=str(detail["loc"][-1]), message=detail["msg"]) for detail in raised.errors()]
    not_an_object = Problem(place="body", message="Send a JSON object, as Content-Type: application/json.")
    return _error_response(400, invalid("request", [not_an_object] if shape else problems, _SEE_THE_SCHEMA))


def _no_such_route(request: Request, raised: Exception) -> Response:
    assert isinstance(raised, HTTPException)
    message = f"{raised.detail}: {request.method} {one_line(request.url.path)}."
    response = _error_response(raised.status_code, RefusedError("bad-request", message, _SEE_THE_SCHEMA))
    response.headers.update(raised.headers or {})
    return response
