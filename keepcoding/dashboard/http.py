"""Serve the pages, each as HTML and as JSON, to GET and HEAD on loopback."""

import json
from collections.abc import Callable
from urllib.parse import quote, urlencode

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from keepcoding.dashboard import site
from keepcoding.dashboard.data_cache import DataCache
from keepcoding.dashboard.page_context import Json, NotFoundError, open_page
from keepcoding.domain.errors import KeepCodingError, PrerequisiteError
from keepcoding.git.repository import Repository
from keepcoding.system.failures import explain
from keepcoding.system.http.guard import HttpGuard

_METHODS = ["GET", "HEAD"]
_HEADERS = {
    b"content-security-policy": b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_STATUS_OF_EXIT_CODE = {1: 400, 2: 400, 3: 409, 4: 503, 5: 500}


def guarded_app(repo: Repository, project_id: str | None = None) -> HttpGuard:
    source = DataCache(repo, project_id)
    if project_id:
        with open_page(source, {}) as context:
            context.require_project()
    return HttpGuard(_app(source), response_headers=_HEADERS)


def _app(source: DataCache) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_route(
        "/live.json", _endpoint(source, lambda context: {"version": site.version(context)}), _METHODS
    )
    for path, page in site.PAGES.items():
        for address in (_json_path(path), path):
            app.add_route(address, _endpoint(source, page), _METHODS)
    for name, media_type in site.STATIC_TYPES.items():
        app.add_route(f"/static/{name}", _file((site.STATIC / name).read_bytes(), media_type), _METHODS)

    @app.exception_handler(HTTPException)
    def no_route(request: Request, _: HTTPException) -> Response:
        if request.method in _METHODS:
            return _failure(source, request, NotFoundError("page", request.scope["path"]))
        error = KeepCodingError(
            "read-only", "The dashboard answers only GET and HEAD.", "Use the command line."
        )
        return _json(error.as_json(), 405, {"Allow": ", ".join(_METHODS)})

    return app


def _endpoint(source: DataCache, page: site.Page) -> Callable[[Request], Response]:
    def answer(request: Request) -> Response:
        try:
            with open_page(source, {**request.query_params, **request.path_params}) as context:
                if _wants_json(request):
                    return _json({"sequence": context.sequence, **page(context)})
                # The version is taken first: one that is too old costs a reload, and one too new loses an update.
                frame = site.frame_of(context, _linker(request), _json_url_of(request))
                try:
                    template, content = page.__name__, page(context)
                except PrerequisiteError as error:  # the page fills in by itself once there is a project
                    template, content = "problem", error.as_json()
            return Response(site.render(template, content, frame), media_type="text/html")
        except Exception as error:
            return _failure(source, request, explain(error))

    return answer


def _file(content: bytes, media_type: str) -> Callable[[Request], Response]:
    return lambda request: Response(content, media_type=media_type)


def _failure(source: DataCache, request: Request, error: KeepCodingError) -> Response:
    is_unknown_project = error.code == "unknown-project"
    status = (
        404
        if isinstance(error, NotFoundError) or is_unknown_project
        else _STATUS_OF_EXIT_CODE[error.exit_code]
    )
    if _wants_json(request):
        return _json(error.as_json(), status)
    frame = site.Frame(_url if is_unknown_project else _linker(request), "", "", source.repo.root.name)
    return Response(site.render("problem", error.as_json(), frame), status, media_type="text/html")


def _json(content: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps(content), status, headers, media_type="application/json")


def _wants_json(request: Request) -> bool:
    accepted = request.headers.get("accept", "")
    return bool(request.scope["path"].endswith(".json") or accepted.startswith("application/json"))


def _linker(request: Request) -> site.Linker:
    """Return a function that makes links which stay within the project that the request names."""
    project = request.query_params.get("project")

    def url(path: str, /, **query: object) -> str:
        return _url(path, **(query if path.startswith("/static/") else {"project": project, **query}))

    return url


def _url(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value}, errors="replace")
    return quote(path, errors="replace") + (f"?{given}" if given else "")


def _json_path(path: str) -> str:
    return "/index.json" if path == "/" else f"{path}.json"


def _json_url_of(request: Request) -> str:
    return _url(_json_path(request.scope["path"]), **request.query_params)
