"""Count our hooks in the hosts' settings, which are often ignored and so in no snapshot."""

import re
from pathlib import Path

from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.domain.text import decode

_OUR_HOOK = re.compile(r"keep-?coding[^\n]{0,200}?\bhook\b")
_SWITCHED_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')


def count_hooks(root: Path) -> dict[str, int]:
    texts = {path: decode((root / path).read_bytes()) for path in HOOK_SETTINGS if (root / path).is_file()}
    silenced = {path.split("/")[0] for path, text in texts.items() if _SWITCHED_OFF.search(text)}
    counts = {
        path: len(_OUR_HOOK.findall(text))
        for path, text in texts.items()
        if path.split("/")[0] not in silenced
    }
    return {path: count for path, count in counts.items() if count}
