"""Map addresses to pages, and render a page's JSON as HTML."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from sqlalchemy import func, select

from keepcoding.briefing.run_state import read_agents
from keepcoding.dashboard.colouring import coloured
from keepcoding.dashboard.page_context import Json, PageContext
from keepcoding.dashboard.pages import (
    assumptions,
    impact,
    knowledge,
    overview,
    phases,
    plans,
    projects,
    requirements,
    timeline,
)
from keepcoding.domain import spending
from keepcoding.domain.records import Usage
from keepcoding.domain.text import counted, one_line, printable
from keepcoding.semantic.nodes import as_typed
from keepcoding.store import tables
from keepcoding.system.clock import timestamp

STATIC = Path(__file__).with_name("static")
STATIC_TYPES = {"style.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
Page = Callable[[PageContext], Json]

# Each page is rendered by the template that is named after its function.
PAGES: dict[str, Page] = {
    "/": overview.overview,
    "/projects": projects.projects,
    "/requirements/{id}": requirements.requirement,
    "/phases/{id}": phases.phase,
    "/attempts/{id}": phases.attempt,
    "/plan": plans.plan,
    "/assumptions": assumptions.assumptions,
    "/impact": impact.impact,
    "/knowledge": knowledge.knowledge,
    "/claims/{id}": knowledge.claim,
    "/runs/{id}": knowledge.run,
    "/timeline": timeline.timeline,
}


class Linker(Protocol):
    def __call__(self, path: str, /, **query: object) -> str: ...


class Frame(NamedTuple):
    """What the layout around every page needs."""

    url: Linker
    json_url: str
    version: str | None  # None in a static copy
    repository: str
    branch: str = ""
    waiting: bool = False
    project: str = ""  # as the address names it
    is_elsewhere: bool = False  # the project is not this branch's


def frame_of(context: PageContext, url: Linker, json_url: str) -> Frame:
    current = None if context.is_export else version(context)
    frame = Frame(url, json_url, current, context.source.repo.root.name, project=context.text("project"))
    if context.view is None:
        return frame
    query = select(func.json_array_length(tables.standings.c.status_json, "$.waiting"))
    waiting = context.records.connection.scalar(query.filter_by(project_id=context.view.project_id))
    return frame._replace(
        branch=context.records.project.branch.removeprefix("refs/heads/"),
        waiting=bool(waiting),
        is_elsewhere=context.view.project_id != context.bound_project,
    )


def version(context: PageContext) -> str:
    """Return a value that changes whenever a page would.

    It covers the events of every project, claims and their code, running agents, token use, HEAD and its audit.
    """
    source, connection = context.source, context.connection
    parts: list[object] = [
        connection.scalar(select(func.max(tables.standings.c.sequence))) if connection else 0,
        context.bound_project,
        source.graph_version(),
        source.anchored_code_version(),
        hash(tuple(read_agents(source.repo.state_dir))),
    ]
    if context.view:
        audit = source.audit(context.view.project_id, context.tip.commit, wait_seconds=0)
        parts += [sum(each.tokens for each in context.records.all(Usage)), context.tip.commit, audit.done()]
    return ":".join(map(str, parts))


def render(template: str, page: Json, frame: Frame) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(page=page, frame=frame, url=frame.url)


def _shown(value: object) -> object:
    """Show control characters and undecodable bytes as escapes."""
    return printable(value) if type(value) is str else "" if value is None else value


def _prose(text: str) -> Markup:
    """Show what our messages put in backticks as code."""
    parts = re.split(r"`([^`\n]+)`", printable(text))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if number % 2 else escape(part)
        for number, part in enumerate(parts)
    )


def _when(moment: int | str) -> Markup:
    text = timestamp(moment) if isinstance(moment, int) else moment
    return Markup('<time datetime="{}">{} UTC</time>').format(text, text[:16].replace("T", " "))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals["amount"] = spending.amount
_TEMPLATES.filters.update(
    as_typed=as_typed,
    coloured=coloured,
    prose=_prose,
    when=_when,
    counted=counted,
    duration=spending.duration,
    one_line=one_line,
    words=overview.status_words,
)
