"""Find the grammars and queries, and check them against the committed manifest before they are used."""

import hashlib
import json
import os
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TYPE_CHECKING

from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.system.resources import bundled

if TYPE_CHECKING:
    from keepcoding.ecosystems.parsing.syntax import Syntax

LANGUAGES = {language: ecosystem for ecosystem in ECOSYSTEMS for language in ecosystem.syntaxes}
PACK = "tree_sitter_language_pack"
ASSET_VARIABLE = "KEEP_CODING_TREE_SITTER_ASSET_DIR"


class DamagedAssetError(Exception):
    """The message says which asset, and what is wrong with it."""


@cache
def syntax_of(language: str) -> "Syntax":
    ecosystem = LANGUAGES[language]
    syntax: Syntax = ecosystem.load(ecosystem.syntaxes[language])
    return syntax


def manifest_bytes() -> bytes:
    """Return the bundled manifest. A replacement folder of queries cannot vouch for itself."""
    try:
        return (bundled("assets") / "grammars.json").read_bytes()
    except OSError:
        return b""


def measure(data: bytes) -> dict[str, str | int]:
    return {"sha256": hashlib.sha256(data).hexdigest(), "bytes": len(data)}


def verified_query(language: str) -> str:
    replacement = os.environ.get(ASSET_VARIABLE)
    own_folder = Path(__file__).parent.parent / LANGUAGES[language].name
    folder = Path(replacement, "queries") if replacement else own_folder
    texts = []
    for name in syntax_of(language).queries:
        what = f"the {name} query"
        # Git may have checked the file out with either line ending.
        data = _read(folder / f"{name}.scm", what).replace(b"\r\n", b"\n")
        _verify(data, "queries", name, what)
        texts.append(data.decode())
    return "\n".join(texts)


def verified_grammar(language: str) -> Path:
    """Return the path of the compiled grammar, which must come from one of the pack's wheels."""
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
