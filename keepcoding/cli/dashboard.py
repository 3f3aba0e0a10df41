"""The `dashboard` and `pr-description` commands."""

import sys
from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, Repo, command
from keepcoding.cli.screen import Screen, show_json
from keepcoding.domain.text import counted
from keepcoding.git.repository import Repository
from keepcoding.operations.pr_description import pr_description

commands = typer.Typer()

ProjectId = Annotated[str | None, typer.Option(metavar="ID", help="By default, this branch's.")]


@command(commands, "dashboard", example="dashboard --port 0", panel="Read")
def dashboard(
    invocation: Invocation,
    repo: Repo = None,
    port: Annotated[
        int, typer.Option(metavar="N", envvar="KEEP_CODING_DASHBOARD_PORT", help="0 takes any free port.")
    ] = 0,
    export: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write a static copy there, and serve nothing.")
    ] = None,
    project: ProjectId = None,
) -> None:
    """See in a browser what the agent did, and whether to trust it. Read-only, on 127.0.0.1."""
    repository = Repository.at(invocation.within(repo).directory)
    if export is not None:
        from keepcoding.dashboard.export import export_to

        folder = (invocation.directory / export).resolve()
        pages, index = export_to(repository, folder, project), str(folder / "index.html")
        if invocation.as_json:
            show_json({"index": index, "pages": pages})
        else:
            Screen().line(f"Wrote {counted(pages, 'page')}. Open ", (index, "strong"))
        return

    from keepcoding.dashboard.http import guarded_app
    from keepcoding.system.http.serving import serve

    app = guarded_app(repository, project)
    serve(app, "127.0.0.1", port, invocation.announcer("The dashboard is at", app.generated_token))


@command(commands, "pr-description", example="pr-description | gh pr create --body-file -", panel="Proof")
def describe(
    invocation: Invocation,
    repo: Repo = None,
    project: ProjectId = None,
) -> None:
    """Print a pull request's description, in Markdown, from the evidence."""
    reply = invocation.within(repo).call(pr_description, project=project)
    if invocation.as_json:
        show_json(reply.as_json())
    else:
        sys.stdout.write(reply.markdown)
