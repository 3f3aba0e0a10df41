"""Turn a command's raw output into text that is safe to commit."""

import os
import re
from collections.abc import Mapping

from keepcoding.system.secrets.scanner import mask_secrets

_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def clean_output(output: bytes, folders: Mapping[str, str] | None = None) -> str:
    """UTF-8 with LF endings, and no terminal codes, secrets or home directory.

    `folders` maps further absolute paths, such as the work tree's, to what should stand for them.
    """
    text = without_terminal_codes(output)
    replacements = {os.path.expanduser("~"): "~", **(folders or {})}
    for folder in sorted(replacements, key=len, reverse=True):
        if len(folder) > 1 and folder in text:
            stand_in = replacements[folder].replace("\\", r"\\")
            text = re.sub(rf"{re.escape(folder)}(?![\w-])", stand_in, text)
    return mask_secrets(text)


def without_terminal_codes(output: bytes) -> str:
    text = _TERMINAL_ESCAPE.sub("", output.decode(errors="replace"))
    if "\r" in text:  # a progress bar redraws its line; the last state is what a person saw
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return _CONTROL.sub("", text)
