"""Teach an agent host the claim graph: the one skill, and a marked block in the host's guidance file."""

import json
import os
import shutil
from typing import NamedTuple

from keepcoding.claims.changes import Changes
from keepcoding.claims.findings import ClaimsError, shown
from keepcoding.system.documents.marked_blocks import cut_block, has_block, put_block
from keepcoding.system.resources import bundled

SKILL = "keep-coding-claims"
SHARED_FOLDER = ".agents"


class Adapter(NamedTuple):
    folder: str
    guidance: str


ADAPTERS = {
    "codex": Adapter(SHARED_FOLDER, "AGENTS.md"),
    "claude": Adapter(".claude", "CLAUDE.md"),
    "cursor": Adapter(".cursor", "AGENTS.md"),
    "opencode": Adapter(".opencode", "AGENTS.md"),
    "kilo": Adapter(".kilo", f".kilo/rules/{SKILL}.md"),
    "windsurf": Adapter(".windsurf", f".windsurf/rules/{SKILL}.md"),
    "geminicli": Adapter(".gemini", "GEMINI.md"),
    "kiro": Adapter(".kiro", f".kiro/steering/{SKILL}.md"),
    "antigravity": Adapter(SHARED_FOLDER, f".agents/rules/{SKILL}.md"),
}

_REMINDER = """\
This repository keeps what agents have learned as claims with evidence. Before you investigate, run
`keep-coding claims search WORDS`; record a finding with `keep-coding claims capture -- COMMAND`.
Never edit a committed claim or its evidence. The rest is in `{skill}`."""


def chosen(names: list[str]) -> list[str]:
    if names == ["all"]:
        return list(ADAPTERS)
    hint = f"Give `all`, or each of these at most once: {', '.join(ADAPTERS)}."
    if unknown := [name for name in names if name not in (*ADAPTERS, "all")]:
        raise ClaimsError("GK002", f"{shown(unknown[0])} is not an adapter.", hint)
    if "all" in names or len(set(names)) < len(names):
        raise ClaimsError("GK002", "An adapter is named more than once.", hint)
    return names


def plan_skill(changes: Changes, folder: str, refresh: bool) -> None:
    changes.create(_skill_path(folder), _skill(), refresh)


def plan_integration(changes: Changes, name: str, refresh: bool) -> None:
    adapter = ADAPTERS[name]
    if adapter.folder != SHARED_FOLDER:
        plan_skill(changes, adapter.folder, refresh)
    guidance = _Guidance(changes, name)
    reminder = _REMINDER.format(skill=_skill_path(adapter.folder))
    text = put_block(guidance.text, guidance.marker, reminder, adapter.guidance)
    if text == guidance.text:
        changes.add("SKIP", adapter.guidance, f"the {name} block is current")
    else:
        action = "REFRESH" if guidance.has_block else "APPEND" if guidance.exists else "CREATE"
        guidance.write(action, f"the {name} block", text)


def plan_removal(changes: Changes, name: str) -> None:
    adapter, guidance = ADAPTERS[name], _Guidance(changes, name)
    if guidance.has_block:
        guidance.write("REMOVE", f"the {name} block", cut_block(guidance.text, guidance.marker))
    else:
        changes.add("SKIP", adapter.guidance, f"it has no {name} block")

    path = _skill_path(adapter.folder)
    folder = os.path.dirname(os.path.join(changes.root, path))
    sharing = [other for other in ADAPTERS if other != name and ADAPTERS[other].folder == adapter.folder]
    if (present := changes.read(path)) is None:
        changes.add("SKIP", path, "missing")
    elif any(_Guidance(changes, other).has_block for other in sharing):
        changes.add("SKIP", path, "another adapter uses it")
    elif present.replace(b"\r\n", b"\n") != _skill() or os.listdir(folder) != ["SKILL.md"]:
        changes.add("SKIP", path, "it was edited, or is not alone in its folder")
    elif not any(change.path == path and change.perform for change in changes.planned):
        changes.add("REMOVE", path, "unmodified skill", lambda: shutil.rmtree(folder))


class _Guidance:
    """A person's own file, which keeps its encoding."""

    def __init__(self, changes: Changes, name: str) -> None:
        self._changes = changes
        self._path = _followed(changes.root, ADAPTERS[name].guidance)
        data = changes.read(self._path)
        self._encoding = json.detect_encoding(data or b"")
        self.exists = data is not None
        self.text = (data or b"").decode(self._encoding, "surrogateescape")
        self.marker = f"{SKILL}:{name}"
        self.has_block = has_block(self.text, self.marker, self._path)

    def write(self, action: str, reason: str, text: str) -> None:
        self._changes.write(action, self._path, reason, text.encode(self._encoding, "surrogateescape"))


def _followed(root: str, path: str) -> str:
    """CLAUDE.md is often a link to AGENTS.md. A link to anything but the repository's Markdown is refused."""
    target = os.path.relpath(os.path.realpath(os.path.join(root, path)), root).replace(os.sep, "/")
    return target if target.endswith(".md") and target.split("/")[0] not in ("..", ".git") else path


def _skill_path(folder: str) -> str:
    return f"{folder}/skills/{SKILL}/SKILL.md"


def _skill() -> bytes:
    return (bundled("skills") / SKILL / "SKILL.md").read_bytes().replace(b"\r\n", b"\n")
