"""Restore the test runner's part of a settings file that other tools use too."""

import json
import re
import tomllib
from collections.abc import Collection, Sequence
from typing import Any

from keepcoding.domain.errors import RefusedError
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.settings import table, value_at, with_value
from keepcoding.system.documents.limits import LimitExceededError, check_toml

SHARED_FILES = {
    name: keys.split() for each in ECOSYSTEMS for name, keys in each.source.shared_settings.items()
}


def restore_runner_settings(name: str, old: str, new: str, test_scripts: Collection[str]) -> str | None:
    """Return the new file with the runner's old settings, or None if those are unchanged."""
    keys = [key.split(".") for key in SHARED_FILES[name]]
    if name.endswith(".cfg"):
        return _restore_sections(old, new, SHARED_FILES[name])
    before, after = _parse(name, old), _parse(name, new)
    if name.endswith(".json"):
        keys += [["scripts", hook + script] for script in test_scripts for hook in ("", "pre", "post")]
    document = after
    for key in keys:
        document = with_value(document, key, value_at(before, key))
    if document is after:
        return None
    import tomlkit  # It is slow to import, and seldom needed.

    return json.dumps(document, indent=2) if name.endswith(".json") else tomlkit.dumps(document)


def _restore_sections(old: str, new: str, names: Sequence[str]) -> str | None:
    """Compare INI sections as text, so that a file which our parser would reject still counts."""
    section = re.compile(rf"^\[(?:{'|'.join(names)})\].*\n?(?:(?!\[).*\n?)*", re.MULTILINE)
    was, now = section.findall(old), section.findall(new)
    return None if "".join(was).split() == "".join(now).split() else "\n".join([section.sub("", new), *was])


def _parse(name: str, text: str) -> dict[str, Any]:
    try:
        if name.endswith(".json"):
            return table(json.loads(text))
        check_toml(text)
        return tomllib.loads(text)
    except LimitExceededError as error:
        message = f"A TOML file of this change is past a limit: {error}."
        raise RefusedError("too-large", message, "Shorten or flatten it, and try again.") from None
    except (ValueError, RecursionError):
        return {}
