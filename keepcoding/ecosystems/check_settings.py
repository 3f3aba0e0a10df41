"""Put a check's earlier settings back into a file, and keep the rest of the file's new content."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from keepcoding.ecosystems.checks import all_rules, is_named, mentions_a_check
from keepcoding.ecosystems.runner_settings import SHARED_FILES
from keepcoding.ecosystems.settings import parse_settings, table, value_at, with_value

STRUCTURED = (".toml", ".json", ".jsonc")

_LINE_LENGTH = re.compile(r"(max-)?line-length|lineWidth")
_USUAL_LINE_LENGTH = 88

Key = Sequence[str]


def shared_keys(name: str, old: str, *, with_runner: bool) -> list[Key]:
    """Return the checks' keys in a shared file. The test runner's keys count where they start a check."""
    keys: list[Key] = [
        key.split(".") for each in all_rules() for key in each.shared_keys.get(name, "").split()
    ]
    if keys and with_runner:
        document = parse_settings(old, name)
        runner_keys = (key.split(".") for key in SHARED_FILES.get(name, ()))
        keys += [key for key in runner_keys if mentions_a_check(str(value_at(document, key)))]
    return keys


def restore_keys(name: str, old: str, new: str, keys: Sequence[Key] = ((),)) -> str:
    """Return a TOML or JSON file with the old values of these keys. The empty key stands for the whole file."""
    before, after = parse_settings(old, name), parse_settings(new, name)
    if (old.strip() and not before) or (new.strip() and not after):
        return old  # Its tool may read what we cannot.
    document = after
    for key in keys:
        document = with_value(document, key, _restored("", value_at(before, key), value_at(after, key)))
    if document in (after, before):
        return new if document == after else old
    if name.endswith(".toml"):
        import tomlkit  # It is slow to import, and seldom needed.

        return tomlkit.dumps(document)
    indent = re.search(r"^[ \t]+", new, re.M)
    return json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def shared_blocks(name: str) -> str | None:
    """Return the pattern of the checks' lines, if this is a shared file that we cannot parse."""
    tables = (each.shared_blocks for each in all_rules())
    return next(
        (lines for each in tables for names, lines in each.items() if re.fullmatch(names, name)), None
    )


def restore_blocks(pattern: str, old: str, new: str) -> str:
    """Undo each run of changed lines that touches a match of `pattern`."""
    before, after = (text.replace("\r\n", "\n").removesuffix("\n") + "\n" for text in (old, new))
    old_matches, new_matches = (list(re.finditer(pattern, text, re.M)) for text in (before, after))
    if [each[0].split() for each in old_matches] == [each[0].split() for each in new_matches]:
        return new
    was, now = _line_numbers(old_matches), _line_numbers(new_matches)
    old_lines, new_lines = before.split("\n"), after.split("\n")
    lines = []
    for _, first, last, start, end in SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        is_touched = was.intersection(range(first, last)) or now.intersection(range(start, end))
        lines += old_lines[first:last] if is_touched else new_lines[start:end]
    return "\n".join(lines)


def _line_numbers(matches: list[re.Match[str]]) -> set[int]:
    firsts = ((each.string.count("\n", 0, each.start()), each[0].rstrip().count("\n")) for each in matches)
    return {number for first, more in firsts for number in range(first, first + more + 1)}


def _restored(key: str, old: Any, new: Any) -> Any:
    """Return the old value, except where honest new code could not be installed, formatted or compiled with it."""
    lists_packages = key in ("dependencies", "extra-dependencies") and isinstance(new, list)
    if lists_packages or is_named("neutral_keys", key):
        return new
    if _LINE_LENGTH.fullmatch(key) and isinstance(new, int):
        return new if new <= (old if isinstance(old, int) else _USUAL_LINE_LENGTH) else old
    if not (isinstance(new, dict) and isinstance(old, dict | None)):
        return old
    values = {name: _restored(name, table(old).get(name), new.get(name)) for name in table(old) | new}
    return {name: value for name, value in values.items() if value is not None} or old
