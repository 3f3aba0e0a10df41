"""Edit the `mcp_servers` of a TOML file as text. Raises ValueError where that cannot be done.

Each result is read back, since tomlkit can move keys to another table when it edits dotted ones.
"""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from keepcoding.system.documents.limits import check_toml

TABLE = "mcp_servers"


def read(text: str) -> dict[str, Any]:
    check_toml(text)
    with suppress(ValueError):
        return tomllib.loads(text)
    try:  # far slower, but it knows TOML 1.1
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(f"it is not valid TOML: {error}") from None


def update(text: str, name: str, settings: Mapping[str, Any]) -> str:
    """Set these keys of a server, which is added if it is not there."""
    wanted = read(text)
    is_new = name not in wanted.setdefault(TABLE, {})
    wanted[TABLE].setdefault(name, {}).update(settings)
    appended = text + ("\n" if text else "") + tomlkit.dumps({TABLE: {name: dict(settings)}})
    if is_new and _parses_to(appended, wanted, text):
        return appended
    document = tomlkit.parse(text)
    with suppress(TOMLKitError):
        servers = document.setdefault(TABLE, {})
        if name in servers:
            servers[name].update(settings)
        else:
            servers[name] = dict(settings)
    return _checked(document.as_string(), wanted, text)


def remove(text: str, name: str) -> str:
    wanted = read(text)
    del wanted[TABLE][name]
    if _parses_to(cut := _without_tables_of(text, name), wanted, text):
        return cut
    document = tomlkit.parse(text)
    with suppress(TOMLKitError):
        document.get(TABLE, {}).pop(name)
    return _checked(document.as_string(), wanted, text)


def _without_tables_of(text: str, name: str) -> str:
    """Cut out a server's tables. Unlike tomlkit, keep the comments after a table's last key."""
    tables, rest = re.split(r"(?m)^(?=\[)", text), ""
    for table in tables:
        if not table.startswith((f"[{TABLE}.{name}]", f"[{TABLE}.{name}.")):
            rest += table
            continue
        lines = table.splitlines(keepends=True)
        last_key = max(number for number, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        after = "".join(lines[last_key + 1 :])
        if rest.endswith("\n\n") or (table is tables[-1] and not after):
            rest = rest.removesuffix("\n")  # the one that `update` put before it
        rest += after
    return rest


def _is_strict(text: str) -> bool:
    try:
        tomllib.loads(text)
    except ValueError:
        return False
    return True


def _parses_to(text: str, wanted: dict[str, Any], original: str) -> bool:
    """Check an edited text. Parse strictly if possible: tomlkit accepts things that hosts reject."""
    parse = tomllib.loads if _is_strict(original) else read
    try:
        return {TABLE: {}, **parse(text)} == wanted  # an empty table of servers equals a missing one
    except ValueError:
        return False


def _checked(text: str, wanted: dict[str, Any], original: str) -> str:
    if not _parses_to(text, wanted, original):
        raise ValueError(f"its `{TABLE}` cannot be edited safely; write each as a [{TABLE}.NAME] table")
    return text
