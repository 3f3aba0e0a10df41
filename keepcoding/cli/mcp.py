"""The `mcp` and `mcp-http` commands."""

import os
from typing import Annotated, Literal

import typer

from keepcoding.cli.invocation import Invocation, command

commands = typer.Typer()

Tools = Annotated[
    Literal["default", "all"],
    typer.Option(
        help="Eight tools that reach every operation, or one tool for each, under the original names."
    ),
]


@command(commands, "mcp", example="mcp --tools all", panel="Hosts")
def mcp(
    invocation: Invocation,
    tools: Tools = "default",
    host: Annotated[
        Literal["codex", "geminicli", "windsurf"] | None,
        typer.Option(help="Adapt to the host that starts the server. `install` sets this."),
    ] = None,
) -> None:
    """Serve MCP on standard input and output. An agent host runs this."""
    from keepcoding.mcp_server import host_environment, server
    from keepcoding.mcp_server.access_limits import AccessLimits

    host_environment.restore_variables(host)
    # Windsurf starts one server for all its projects, so there each call must name its repository.
    directory = None if host == "windsurf" else invocation.directory
    server.serve_standard_streams(server.build(AccessLimits(directory), all_tools=tools == "all"))


@command(commands, "mcp-http", example="mcp-http --port 8787", panel="Hosts")
def mcp_http(
    invocation: Invocation,
    tools: Tools = "default",
    host: Annotated[str | None, typer.Option(help="By default KEEP_CODING_HTTP_HOST, or 127.0.0.1.")] = None,
    port: Annotated[
        int | None, typer.Option(help="By default KEEP_CODING_HTTP_PORT, or 8787; 0 is any.")
    ] = None,
) -> None:
    """Serve MCP over HTTP, for the repositories in KEEP_CODING_ALLOWED_ROOTS."""
    from keepcoding.mcp_server.http import HttpSettings, build_app
    from keepcoding.system.http.serving import serve

    settings = HttpSettings.read(os.environ, host, port)
    app = build_app(settings, all_tools=tools == "all")
    announce = invocation.announcer("Keep Coding serves MCP at", app.generated_token, settings.path)
    serve(app, settings.host, settings.port, announce)
