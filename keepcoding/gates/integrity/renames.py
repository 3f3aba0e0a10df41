"""Find the modules that a phase renamed, so that the old tests can import them by their new names."""

from collections.abc import Collection

from keepcoding.ecosystems.paths import family_of
from keepcoding.ecosystems.source import Renames
from keepcoding.git.repository import Change
from keepcoding.git.tree import Tree


def find_renames(old: Tree, new: Tree, code: Collection[Change]) -> dict[str | None, Renames]:
    """Ask Git which file became which among the changes in `code`. Return the renames of each language family."""
    removed = {change.path for change in code if change.new is None and family_of(change.path)}
    added = {change.path for change in code if change.old is None and family_of(change.path)}
    if not removed or not added:
        return {}
    options = ("-r", "-z", "--find-renames", "--name-status", "--diff-filter=R")
    fields = old.repo.fields("diff-tree", *options, old.tree, new.tree)
    moves: dict[str | None, dict[str, str]] = {}
    for before, after in zip(fields[1::3], fields[2::3], strict=True):
        is_move = before in removed and after in added and family_of(before) == family_of(after)
        if is_move and old.text(before).strip():  # Git pairs empty files at random.
            moves.setdefault(family_of(before), {})[before] = after
    return {family: Renames(own, set(old.entries), set(new.entries)) for family, own in moves.items()}
