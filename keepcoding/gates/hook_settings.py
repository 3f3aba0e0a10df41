"""Count our hooks in the hosts' settings, which are often ignored and so in no snapshot."""

import re
from pathlib import Path

from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.domain.text import decode
from keepcoding.system.documents.limits import MAX_BYTES

_OUR_HOOK = re.compile(r"keep-?coding[^\n]{0,200}?\bhook\b")
_SWITCHED_OFF = re.compile(r'"disableAllHooks"\s*:\s*true')


def count_hooks(root: Path) -> dict[str, int]:
    """A file that is too large to read may switch its host's hooks off, and so is taken to."""
    sizes = {path: (root / path).stat().st_size for path in HOOK_SETTINGS if (root / path).is_file()}
    texts = {path: decode((root / path).read_bytes()) for path, size in sizes.items() if size <= MAX_BYTES}
    silenced = {
        path.split("/")[0] for path in sizes if path not in texts or _SWITCHED_OFF.search(texts[path])
    }
    counts = {
        path: len(_OUR_HOOK.findall(text))
        for path, text in texts.items()
        if path.split("/")[0] not in silenced
    }
    return {path: count for path, count in counts.items() if count}
