"""Write docs/reference.md from the code."""

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from pydantic import BaseModel

from keepcoding.cli.help import argument_metavar, option_metavar
from keepcoding.domain.attestation import Attestation
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.policy import Policy
from keepcoding.evaluation.assertions import Assertion
from keepcoding.evaluation.config import Arm, Config
from keepcoding.evaluation.records import Run
from keepcoding.evaluation.tasks import TaskSpec, Verifier
from keepcoding.integrations.hosts import CLAIM_ADAPTERS, HOSTS, Setup
from keepcoding.mcp_server.original_tools import TOOLS
from keepcoding.operations.impact import ImpactReply
from keepcoding.workflow.verify.report import CheckpointReport, ReplayedCommand, Verification
from scripts.release import commands, fields, source, surface
from scripts.release.claim_codes import CLAIM_CODES
from scripts.release.variables import VARIABLES

FILE = source.CHECKOUT / "docs" / "reference.md"
_SHARED = ("directories_", "json_", "yes_")
_FORMATS: dict[str, type[BaseModel]] = {
    "The policy": Policy,
    "An attestation": Attestation,
    "The reply of impact": ImpactReply,
    "The reply of verify": Verification,
    "A checkpoint in that reply": CheckpointReport,
    "A replayed command in that reply": ReplayedCommand,
    "An evaluation's configuration": Config,
    "An arm": Arm,
    "A task": TaskSpec,
    "A task's verifier": Verifier,
    "A verifier's assertion": Assertion,
    "A run in raw.jsonl": Run,
}

_PAGE = """\
# Reference

<!-- Written by scripts/snapshot. Change the code, and run that. -->

[Commands](#commands) · [Exit codes](#exit-codes) · [Error codes](#error-codes) · [Findings](#findings) ·
[Claim codes](#claim-codes) · [Formats](#formats) · [Hosts' files](#hosts-files) · [MCP tools](#mcp-tools) ·
[Environment variables](#environment-variables) · [Python](#python)

## Commands

{index}

Every command takes `--help`, and these:

{shared}

With `--json`, standard output holds exactly one object, which on failure is
`{{"error": {{"code", "message", "hint"}}}}`.
Progress goes to standard error. `hook`, `memory hook` and `mcp` speak their hosts' protocols instead.

`keep-coding` alone takes:

{root}

{commands}

## Exit codes

| Exit | Meaning |
|---|---|
| 0 | Done |
| 1 | Refused by a gate or a validation |
| 2 | The command was called wrongly, or needs confirmation and has no terminal |
| 3 | A prerequisite is missing: a repository, a project, a program or an extra |
| 4 | The machine got in the way: a lock, a full disk, a damaged file |
| 5 | A bug in Keep Coding |

## Error codes

These are values of `error.code`. A code keeps its meaning, and its message may be reworded. `…` stands for a part
that varies. Input that breaks its schema gives `invalid-` and its kind, as in `invalid-plan`, with `problems`.

{errors}

## Findings

These are the codes of what a [gate](gates.md) or [`verify`](verify.md) finds. Warnings and notes refuse nothing.

{findings}

## Claim codes

The `claims` commands print errors as `GKnnn [record] message`. With `--json`, `error.code` is the first code and
`error.findings` lists them.

{claim_codes}

## Formats

{formats}

## Hosts' files

`install HOST` writes these. Where a cell names several files, the first that exists is used.

{hosts}

`claims init --integrate ADAPTER` writes these:

{adapters}

## MCP tools

`mcp --tools all` offers these, and one tool for each of the agent's other operations.

{tools}

## Environment variables

{variables}

## Python

Only these names are public. Every other module may change in any release.

{python}
"""


def page() -> str:
    everything = commands.all_commands()
    runnable = {
        name: each for name, each in everything.items() if not (commands.is_group(each) or each.hidden)
    }
    return _PAGE.format(
        index=_index(everything[""], runnable),
        shared=_parameters(each for each in everything["status"].params if each.name in _SHARED),
        root=_parameters(each for each in everything[""].params if "-C" not in each.opts),
        commands="\n\n".join(part for name, each in runnable.items() for part in _section(name, each)),
        errors=_table(("Code", "Exit", "One of its messages"), _errors()),
        findings=_table(("Code", "Meaning"), _findings()),
        claim_codes=_table(("Code", "Exit", "Meaning"), CLAIM_CODES),
        formats="\n\n".join(f"### {title}\n\n{_keys(model)}" for title, model in _FORMATS.items()),
        hosts=_table(("Host", "Files", "Left to you"), _hosts()),
        adapters=_table(
            ("Adapter", "Skill under", "Reminder in"),
            ([f"`{cell}`" for cell in (name, *places)] for name, places in CLAIM_ADAPTERS.items()),
        ),
        tools=_table(("Tool", "Does"), ((f"`{tool.name}`", tool.summary) for tool in TOOLS)),
        variables=_table(("Variable", "Meaning"), _variables()),
        python="\n\n".join(map(_public_class, surface.PUBLIC_CLASSES)),
    )


def _index(root: Any, runnable: Iterable[str]) -> str:
    panels: dict[str, list[str]] = {}
    for name in runnable:
        panel = root.commands[name.split()[0]].rich_help_panel or "Other"
        panels.setdefault(panel, []).append(f"[{name}](#{name.replace(' ', '-')})")
    return _table(("Area", "Commands"), ((panel, ", ".join(links)) for panel, links in panels.items()))


def _section(name: str, command: Any) -> Iterator[str]:
    yield f"### {name}"
    yield inspect.cleandoc(command.help or "")
    yield f"```sh\n{commands.example_of(command)}\n```"
    if own := [each for each in command.params if each.name not in _SHARED and not each.hidden]:
        yield _parameters(own)


def _parameters(parameters: Iterable[Any]) -> str:
    return _table(
        ("Argument or option", "Meaning"), ((_spelling(each), _meaning(each)) for each in parameters)
    )


def _spelling(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{argument_metavar(parameter)}`"
    spelled = f"{', '.join(commands.flags_of(parameter))} {option_metavar(parameter)}"
    return f"`{spelled.rstrip()}`"


def _meaning(parameter: Any) -> str:
    notes = [parameter.help or ""]
    if parameter.required:
        notes.append("Required.")
    if parameter.multiple and "repeated" not in notes[0]:
        notes.append("May be repeated.")
    if parameter.default and parameter.show_default:
        notes.append(f"Default: `{parameter.default}`.")
    return " ".join(notes)


def _errors() -> Iterator[tuple[str, str, str]]:
    for (code, exit_code), sites in groupby(source.error_sites(), key=lambda site: site[:2]):
        worded = [site.message for site in sites if re.search(r"[a-z]{2}", site.message)]
        yield f"`{code}`", str(exit_code), min(worded, key=lambda text: text.count("…"), default="")


def _findings() -> Iterator[tuple[str, str]]:
    comments = fields.comments(FindingCode)
    return ((f"`{code}`", comments.get(code.name, "")) for code in FindingCode)


def _keys(model: type[BaseModel]) -> str:
    meanings = fields.meanings(model)
    rows = [(f"`{field.alias or name}`", meanings[name]) for name, field in model.model_fields.items()]
    others = ", ".join(key for key, meaning in rows if not meaning)
    table = _table(("Key", "Meaning"), (row for row in rows if row[1]))
    return f"{table}\n\nIts other keys: {others}." if others else table


def _hosts() -> Iterator[tuple[str, str, str]]:
    for name, host in HOSTS.items():
        files = (" or ".join(f"`{path}`" for path in each.paths) for each in host.placements(Setup()))
        yield f"`{name}`", ", ".join(dict.fromkeys(files)), " ".join(host.user_steps)


def _variables() -> Iterator[tuple[str, str]]:
    for meaning, names in groupby(VARIABLES, key=VARIABLES.__getitem__):
        yield ", ".join(f"`{name}`" for name in names), meaning


def _public_class(kind: type) -> str:
    rows = []
    for name, method in surface.public_methods(kind).items():
        _, *parameters = inspect.signature(method).parameters.values()
        plain = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
        rows.append((f"`{kind.__name__ if name == '__init__' else name}{plain}`", method.__doc__ or ""))
    return (
        f"### {kind.__module__}.{kind.__name__}\n\n{inspect.getdoc(kind)}\n\n{_table(('Call', 'Does'), rows)}"
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return (
            "| " + " | ".join(re.sub(r"\s+", " ", cell).strip().replace("|", "\\|") for cell in cells) + " |"
        )

    return "\n".join([line(heads), "|" + "---|" * len(heads), *map(line, rows)])
