"""Turn a command's raw output into text that is safe to store and show."""

import os
import re
from typing import Any

from keepcoding.system.secrets.private_data import anonymize, shorten_paths
from keepcoding.system.secrets.scanner import mask_secrets

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# The keys of plans, receipts and exported pages that hold sentences, and not ids, globs or commands.
_PROSE_KEYS = re.compile(
    "alternatives|approvalPrompt|cause|constraints|deliverables|doneWhen|evidence|goal|interpretation|invariants"
    "|message|nonGoals|note|prompt|rationale|reason|resolution|statement|summary|title|whyRejected"
    "|changes|detail|excerpt|executablePath|findings|request|text"
)


def clean_output(output: bytes, *roots: str | os.PathLike[str]) -> str:
    """Return text with LF endings and no terminal codes, secrets or home folder. Each root becomes `.`."""
    return mask_secrets(shorten_paths(without_terminal_codes(output), *roots))


def without_terminal_codes(output: bytes) -> str:
    text = _TERMINAL_ESCAPE.sub("", output.decode(errors="replace"))
    if "\r" in text:  # a progress bar redraws its line, and only the last state was visible
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROL.sub("", text)


def committable(text: str, root: str | os.PathLike[str]) -> str:
    """Return the text without secrets, absolute paths, the login name or the host name."""
    return anonymize(mask_secrets(text), root)


def with_committable_prose(document: Any, root: str | os.PathLike[str], key: str = "") -> Any:
    """Apply `committable` to each sentence and each absolute `path` in a JSON document."""
    if isinstance(document, dict):
        return {name: with_committable_prose(value, root, name) for name, value in document.items()}
    if isinstance(document, list):
        return [with_committable_prose(each, root, key) for each in document]
    if isinstance(document, str) and (
        _PROSE_KEYS.fullmatch(key) or (key == "path" and os.path.isabs(document))
    ):
        return committable(document, root)
    return document
