"""This copy of Keep Coding: how to start it without PATH, how it was installed and how to upgrade it."""

import json
import os
import shlex
import sys
from typing import Any

import keepcoding

_PROGRAM = "keep-coding.exe" if sys.platform == "win32" else "keep-coding"
_PACKAGE = os.path.dirname(os.path.abspath(keepcoding.__file__))


def absolute_argv() -> list[str]:
    """Starts this copy from any folder, whatever PATH says, and never imports from that folder."""
    script = os.path.join(os.path.dirname(sys.executable), _PROGRAM)
    if os.access(script, os.X_OK):
        return [script]
    return [sys.executable, "-P", "-m", "keepcoding"]


class Installation:
    """`method` is one of editable, pipx, uv tool, uv, pip and source; `upgrade` is a command line."""

    def __init__(self, method: str, upgrade: str) -> None:
        self.method = method
        self.upgrade = upgrade
        self.location = _PACKAGE
        self.version = keepcoding.__version__

    def __str__(self) -> str:
        return f"Keep Coding {self.version} ({self.method} install in {self.location})"


def describe() -> Installation:
    """Read from the installer's own records. The network is never asked."""
    from importlib import metadata

    try:
        distribution = metadata.distribution("keep-coding")
    except metadata.PackageNotFoundError:
        return Installation("source", _pull(os.path.dirname(_PACKAGE)))
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    return installed_by((distribution.read_text("INSTALLER") or "").strip(), origin)


def installed_by(installer: str, origin: dict[str, Any]) -> Installation:
    """`origin` is the distribution's direct_url.json, which is empty for an install from an index."""
    url = origin.get("url", "")
    source = _local_path(url) if url.startswith("file:") else url or "keep-coding"
    if "vcs_info" in origin:
        source = f"{origin['vcs_info'].get('vcs')}+{url}"
    elif "archive_info" in origin:
        source = "NEWER.whl"
    first = f"{_pull(source)} && " if "dir_info" in origin else ""
    editable = bool(origin.get("dir_info", {}).get("editable"))
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        method, install = "pipx", ["pipx", "install", "--force"]
    elif os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        method, install = "uv tool", ["uv", "tool", "install", "--reinstall", "--upgrade"]
    elif installer == "uv":
        method, install = "uv", ["uv", "pip", "install", "--python", sys.executable, "--upgrade"]
    else:
        method, install = "pip", [sys.executable, "-m", "pip", "install", "--upgrade"]
    command = shlex.join([*install, *(["--editable"] if editable else []), source])
    return Installation("editable" if editable else method, first + command)


def _local_path(url: str) -> str:
    from urllib.parse import unquote, urlsplit  # urllib.request has this ready-made, but is slow to import

    path = unquote(urlsplit(url).path)
    return path.lstrip("/") if sys.platform == "win32" else path


def _pull(folder: str) -> str:
    return shlex.join(["git", "-C", folder, "pull"])
