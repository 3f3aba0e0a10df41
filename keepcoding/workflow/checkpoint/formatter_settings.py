"""Keep a repository's formatters off the proof: a check of it would fail, and a rewrite would break its hashes."""

from keepcoding.domain.paths import OWN_FOLDER
from keepcoding.git.repository import Repository
from keepcoding.git.tree import read_folders

# Neither tool reads an ignore file in a subfolder, and both read the nearest settings.
_PRETTIER = {f"{OWN_FOLDER}.prettierrc": b'{ "rangeEnd": 0 }\n'}
_BIOME = {f"{OWN_FOLDER}biome.json": b'{ "root": false, "files": { "includes": ["!**"] } }\n'}
_PRE_COMMIT = ".pre-commit-config.yaml"


def formatter_settings(repo: Repository, tree: str) -> dict[str, bytes]:
    """Return the files to commit beside the proof, for the formatters that `tree` may use."""
    names = set(read_folders(repo, [tree])[tree])
    may_use_prettier = (
        "package.json" in names
        or any("prettier" in name for name in names)
        or (_PRE_COMMIT in names and b"prettier" in (repo.read(tree, _PRE_COMMIT) or b""))
    )
    uses_biome = not names.isdisjoint(("biome.json", "biome.jsonc"))
    return (_PRETTIER if may_use_prettier else {}) | (_BIOME if uses_biome else {})
