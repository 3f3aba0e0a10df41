"""Describe this copy of Keep Coding: how to start it without PATH, how it was installed, and how to extend it."""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any

import keepcoding
from keepcoding.domain.errors import PrerequisiteError

_PROGRAM = "keep-coding.exe" if sys.platform == "win32" else "keep-coding"
_PACKAGE = os.path.dirname(os.path.abspath(keepcoding.__file__))
_PIP_INSTALL = (sys.executable, "-m", "pip", "install")
_UV_PIP_INSTALL = ("uv", "pip", "install", "--python", sys.executable)
_EXTRA_REQUIREMENT = re.compile(
    r"(?P<package>[^;]+); (?:(?P<condition>.+) and )?extra == .(?P<extra>[\w-]+)."
)


def absolute_argv() -> list[str]:
    """Return a command that starts this copy regardless of PATH, and never imports from the current folder."""
    script = os.path.join(os.path.dirname(sys.executable), _PROGRAM)
    if os.access(script, os.X_OK):
        return [script]
    return [sys.executable, "-P", "-m", "keepcoding"]


class Installation:
    """How this copy was installed.

    `method` is editable, pipx, uv tool, uv, pip or source. `upgrade` is a command line. `add` is the start of
    the command that installs more packages for this copy.
    """

    def __init__(self, method: str, upgrade: str, add: Sequence[str]) -> None:
        self.method = method
        self.upgrade = upgrade
        self.add = add
        self.location = _PACKAGE
        self.version = keepcoding.__version__

    def __str__(self) -> str:
        return f"Keep Coding {self.version} ({self.method} install in {self.location})"


def describe() -> Installation:
    """Read the installer's own records, without using the network."""
    from importlib import metadata

    try:
        distribution = metadata.distribution("keep-coding")
    except metadata.PackageNotFoundError:
        return Installation("source", _pull(os.path.dirname(_PACKAGE)), _PIP_INSTALL)
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    return installed_by((distribution.read_text("INSTALLER") or "").strip(), origin, _installed_extras())


def missing_extra(extra: str, purpose: str) -> PrerequisiteError:
    """Return the error for a missing extra. The hint names its packages, because our clone or wheel may be gone."""
    wanted = _extras().get(extra) or [f"{os.path.dirname(_PACKAGE)}[{extra}]"]
    return PrerequisiteError(
        "missing-extra",
        f"{purpose} needs the `{extra}` extra, which is not installed.",
        f"Install it with `{shlex.join([*describe().add, *wanted])}`.",
    )


def installed_by(installer: str, origin: dict[str, Any], extras: Sequence[str] = ()) -> Installation:
    """Work out the upgrade command. `origin` is direct_url.json, which is empty for an install from an index."""
    url = origin.get("url", "")
    source = _local_path(url) if url.startswith("file:") else url or "keep-coding"
    if "vcs_info" in origin:
        source = f"{origin['vcs_info'].get('vcs')}+{url}"
    elif "archive_info" in origin:
        source = "NEWER.whl"
    first = f"{_pull(source)} && " if "dir_info" in origin else ""
    editable = bool(origin.get("dir_info", {}).get("editable"))
    add: Sequence[str] = _UV_PIP_INSTALL if installer == "uv" else _PIP_INSTALL
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        method, install = "pipx", ["pipx", "install", "--force"]
        add = ["pipx", "runpip", os.path.basename(sys.prefix), "install"]
    elif os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        method, install = "uv tool", ["uv", "tool", "install", "--reinstall", "--upgrade"]
    else:
        method, install = "uv" if installer == "uv" else "pip", [*add, "--upgrade"]
    if extras:  # an upgrade by a tool installer drops the extras that it is not given
        listed = f"[{','.join(extras)}]"
        source = f"keep-coding{listed} @ {source}" if "://" in source else source + listed
    command = shlex.join([*install, *(["--editable"] if editable else []), source])
    return Installation("editable" if editable else method, first + command, add)


def _extras() -> dict[str, list[str]]:
    """Return the requirements of each extra, with their other markers."""
    from importlib import metadata

    try:
        requirements = metadata.requires("keep-coding") or []
    except metadata.PackageNotFoundError:
        return {}
    extras: dict[str, list[str]] = {}
    for found in filter(None, map(_EXTRA_REQUIREMENT.fullmatch, requirements)):
        # With one kind of quote inside, a shell needs only one pair around it.
        condition = (found["condition"] or "").replace("'", '"')
        extras.setdefault(found["extra"], []).append(found["package"] + (condition and f"; {condition}"))
    return extras


def _installed_extras() -> list[str]:
    return [
        extra
        for extra, requirements in _extras().items()
        if all(_is_installed(each) for each in requirements if ";" not in each)
    ]


def _is_installed(requirement: str) -> bool:
    from importlib import metadata

    return any(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))


def _local_path(url: str) -> str:
    from urllib.parse import unquote, urlsplit  # urllib.request has this ready-made, but is slow to import

    path = unquote(urlsplit(url).path)
    return path.lstrip("/") if sys.platform == "win32" else path


def _pull(folder: str) -> str:
    return shlex.join(["git", "-C", folder, "pull"])
