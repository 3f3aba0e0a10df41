"""Grammars and queries, used only after they match the committed manifest."""

import hashlib
import json
import os
from importlib.machinery import PathFinder
from pathlib import Path

from keepcoding.system.resources import bundled

LANGUAGES = ("python", "javascript", "typescript", "tsx", "c", "cpp", "go", "rust")
PACK = "tree_sitter_language_pack"

# A grammar that extends another also takes its query.
_QUERIES = {
    "typescript": ("javascript", "typescript"),
    "tsx": ("javascript", "typescript"),
    "cpp": ("c", "cpp"),
}


class DamagedAssetError(Exception):
    """The message says which asset, and what is wrong with it."""


def asset_folder() -> Path:
    override = os.environ.get("KEEP_CODING_TREE_SITTER_ASSET_DIR")
    return Path(override) if override else bundled("assets")


def manifest_bytes() -> bytes:
    """Always the bundled one: a replacement folder cannot vouch for itself."""
    try:
        return (bundled("assets") / "grammars.json").read_bytes()
    except OSError:
        return b""


def measure(data: bytes) -> dict[str, str | int]:
    return {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)}


def verified_query(language: str) -> str:
    texts = []
    for name in _QUERIES.get(language, (language,)):
        what = f"the {name} query"
        # Git may have checked the file out with either line ending.
        data = _read(asset_folder() / "queries" / f"{name}.scm", what).replace(b"\r\n", b"\n")
        _verify(data, "queries", name, what)
        texts.append(data.decode())
    return "\n".join(texts)


def verified_grammar(language: str) -> Path:
    """The compiled grammar, which must be that of one of the pack's wheels."""
    what = f"the {language} grammar"
    pack = PathFinder.find_spec(PACK)
    homes = pack.submodule_search_locations if pack else None
    folders = [os.path.join(home, "bindings") for home in homes or ()]
    binding = PathFinder.find_spec(language, folders)
    if binding is None or binding.origin is None:
        raise DamagedAssetError(f"{what} is missing")
    _verify(_read(Path(binding.origin), what), "grammars", language, what)
    return Path(binding.origin)


def _read(path: Path, what: str) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        raise DamagedAssetError(f"{what} is missing") from None


def _verify(data: bytes, section: str, name: str, what: str) -> None:
    try:
        known = list(json.loads(manifest_bytes())[section][name].values())
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamagedAssetError("the grammar manifest is missing or damaged") from None
    if measure(data) not in known:
        raise DamagedAssetError(f"{what} does not match the manifest")
