"""Serve MCP over Streamable HTTP, behind the HTTP guard."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from keepcoding import __version__
from keepcoding.domain.errors import UsageError
from keepcoding.domain.text import one_line
from keepcoding.mcp_server import server
from keepcoding.mcp_server.access_limits import AccessLimits
from keepcoding.system.http.guard import MAX_BODY_BYTES, HttpGuard, is_loopback

HEALTH_PATH = "/healthz"
_WILDCARDS = ("0.0.0.0", "::", "[::]")


@dataclass(frozen=True)
class HttpSettings:
    host: str
    port: int
    path: str
    limits: AccessLimits
    allowed_hosts: tuple[str, ...]
    token: str | None
    max_body_bytes: int

    @classmethod
    def read(cls, environment: Mapping[str, str], host: str | None, port: int | None) -> "HttpSettings":
        """Read the settings. `host` and `port` come from the command line, and override the environment."""

        def setting(name: str) -> str:
            return environment.get(f"KEEP_CODING_{name}", "").strip()

        host = host or setting("HTTP_HOST") or "127.0.0.1"
        token = setting("BEARER_TOKEN") or None
        allowed_hosts = [name.strip() for name in setting("ALLOWED_HOSTS").split(",") if name.strip()]
        path = setting("HTTP_PATH") or "/mcp"
        if token is None and not is_loopback(host):
            raise _invalid_setting(
                "BEARER_TOKEN", f"is needed to listen on {one_line(host)}", "a long random secret"
            )
        if host in _WILDCARDS and not allowed_hosts:
            raise _invalid_setting(
                "ALLOWED_HOSTS", f"is needed to listen on {host}", "the names that clients use, with commas"
            )
        if not re.fullmatch(r"/[\w./~-]*", path) or path == HEALTH_PATH:
            raise _invalid_setting("HTTP_PATH", "is not a path that can be served", "a path such as /mcp")
        if port is None:
            port = _number("HTTP_PORT", setting("HTTP_PORT") or environment.get("PORT") or "8787", least=0)
        return cls(
            host=host,
            port=port,
            path=path,
            limits=AccessLimits(
                None, _roots(setting("ALLOWED_ROOTS")), _commands(setting("ALLOWED_COMMANDS_JSON"))
            ),
            allowed_hosts=tuple(allowed_hosts or [f"[{host}]" if ":" in host and "[" not in host else host]),
            token=token,
            max_body_bytes=_number(
                "MAX_BODY_BYTES", setting("MAX_BODY_BYTES") or str(MAX_BODY_BYTES), least=1
            ),
        )


def build_app(settings: HttpSettings, *, all_tools: bool = False) -> HttpGuard:
    async def health(_: Request) -> JSONResponse:
        return JSONResponse({"status": "ok", "version": __version__})

    app = server.build(settings.limits, all_tools=all_tools).streamable_http_app(
        streamable_http_path=settings.path,
        max_request_body_size=settings.max_body_bytes,
        # The guard checks Host and Origin, for every route and not only this one.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
        custom_starlette_routes=[Route(HEALTH_PATH, health)],
    )
    return HttpGuard(
        app,
        allowed_hosts=settings.allowed_hosts,
        token=settings.token,
        open_paths=(HEALTH_PATH,),
        max_body_bytes=settings.max_body_bytes,
    )


def _roots(listed: str) -> tuple[Path, ...]:
    example = f"the folders that hold your repositories, with `{os.pathsep}` between them"
    names = [name.strip() for name in listed.split(os.pathsep) if name.strip()]
    if not names:
        raise _invalid_setting("ALLOWED_ROOTS", "is not set", example)
    roots = tuple(Path(os.path.realpath(os.path.expanduser(name))) for name in names)
    for root in roots:
        if not root.is_dir():
            raise _invalid_setting(
                "ALLOWED_ROOTS", f"names {one_line(str(root))}, which is not a folder", example
            )
    return roots


def _commands(listed: str) -> tuple[str, ...] | None:
    if not listed:
        return None
    try:
        commands = json.loads(listed)
    except (ValueError, RecursionError):
        commands = None
    if not isinstance(commands, list) or not all(isinstance(each, str) and each.strip() for each in commands):
        cause = "is not a JSON list of commands"
        raise _invalid_setting(
            "ALLOWED_COMMANDS_JSON", cause, 'the exact commands that may run, such as ["pytest -q"]'
        )
    return tuple(command.strip() for command in commands)


def _number(name: str, text: str, *, least: int) -> int:
    if not (re.fullmatch(r"[0-9]{1,12}", text) and int(text) >= least):
        raise _invalid_setting(name, f"is `{one_line(text)}`", f"a whole number, {least} or more")
    return int(text)


def _invalid_setting(name: str, cause: str, wanted: str) -> UsageError:
    return UsageError("invalid-setting", f"KEEP_CODING_{name} {cause}.", f"Set it to {wanted}.")
