"""Make the diff that the journal keeps with an attempt."""

from keepcoding.domain.diffs import FileDiff, by_file, shortened
from keepcoding.gates.candidate import Candidate
from keepcoding.system.secrets.scanner import mask_secrets

_MAX_CHARACTERS = 200_000
_MAX_FILES = 300
_MAX_FILE_BYTES = 2_000_000


def kept_diff(candidate: Candidate) -> str:
    """Return the masked diff. A file that is too long for it keeps its name and its counts."""
    repo, changes, trees = (
        candidate.repo,
        candidate.changes[:_MAX_FILES],
        (candidate.base_tree, candidate.tree),
    )
    blobs = {
        each.path: [side.oid for side in (each.old, each.new) if side and side.mode.startswith("10")]
        for each in changes
    }
    sizes = repo.sizes(oid for oids in blobs.values() for oid in oids)
    huge = [path for path, oids in blobs.items() if any(sizes.get(oid, 0) > _MAX_FILE_BYTES for oid in oids)]
    others = [path for path in blobs if path not in huge]
    files = by_file(repo.patch(*trees, *others)) if others else []
    if huge:
        for record in repo.fields("diff-tree", "-r", "-z", "--numstat", "--no-renames", *trees, "--", *huge):
            *counts, path = record.split("\t", 2)  # a binary file has dashes for its counts
            files.append(FileDiff.without_lines(path, *(int(each.replace("-", "0")) for each in counts)))
    return mask_secrets(shortened(files, _MAX_CHARACTERS)) if files else ""
