"""Check the graph against its rules and its history, for `check` and `doctor`. The fast path imports this."""

from __future__ import annotations

import os
import stat

from keepcoding.claims import encoding
from keepcoding.claims.evidence import citation_findings, citations
from keepcoding.claims.findings import ClaimsError, GraphFinding, InvalidGraphError, one_per_code, shown
from keepcoding.claims.graph import Graph
from keepcoding.claims.history import history_findings, rewritten_evidence, rewritten_files
from keepcoding.claims.home import EVERY_FOLDER, EVIDENCE, FILES, PARTS, Home
from keepcoding.claims.links import BROKEN_LINK, link_findings
from keepcoding.claims.parts import is_part
from keepcoding.claims.review import GraphReview, findings_within, missing_files, rewritten_evidence_between
from keepcoding.claims.storage import Storage, UnreadableFileError
from keepcoding.claims.trees import GraphInTree, blob_ids, hook_index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from keepcoding.git.repository import Repository


class WorkTreeCheck:
    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self.storage = Storage(str(repo.root))
        try:
            self.graph = self.storage.read()
        except UnreadableFileError as error:  # to GraphKeeper's check, that is an invalid graph
            raise InvalidGraphError([GraphFinding(error.code, "", f"{error.message} {error.hint}")]) from None
        self.findings = findings_within(self.graph, self.storage.home, self._rewrites)

    def passed(self) -> WorkTreeCheck:
        if self.findings:
            raise InvalidGraphError(self.findings)
        return self

    def encoding_warnings(self) -> list[GraphFinding]:
        message = "has a byte-order mark or is not UTF-8; we read it, but GraphKeeper does not"
        return [
            GraphFinding("encoding", self.storage.home.prefix + FILES.get(key, key), message)
            for key, data in self.graph.files.items()
            if not encoding.is_plain(data)
        ]

    def evidence_findings(self) -> list[GraphFinding]:
        cited = citations(self.graph.entities, self.graph.claims)
        return list(citation_findings(cited, self.storage.evidence(self.graph).read))

    def diagnose(self) -> tuple[list[GraphFinding], list[GraphFinding]]:
        """Return the errors and the warnings that `doctor` reports."""
        graph = self.graph
        errors = one_per_code(self.findings)
        if graph.unparsed:
            return errors, []
        errors += _repeated_keys(graph)
        if graph.findings or missing_files(graph, self.storage.home):
            return errors, []
        errors += self.evidence_findings()
        if any(finding.code == BROKEN_LINK for finding in self.findings):
            errors += [finding for finding in link_findings(graph) if finding.code != BROKEN_LINK]
        subjects = {claim["subject"] for claim in graph.claims}
        unused = [entity["id"] for entity in graph.entities if entity["id"] not in subjects]
        return errors, [GraphFinding("GK390", name, "has no claims") for name in unused]

    def _rewrites(self) -> list[GraphFinding]:
        committed = GraphInTree.committed(self._repo)
        merged = [Graph(parent.files()) for parent in _being_merged(self._repo)]
        return [*history_findings(committed.files(), self.graph, merged), *self._evidence_edits(committed)]

    def _evidence_edits(self, committed: GraphInTree) -> Iterator[GraphFinding]:
        """Find changed evidence.

        Git's index says which files may have changed, and their content says whether they did.
        """
        repo, home = self._repo, self.storage.home
        final = (EVIDENCE, PARTS) if committed.home is home else EVIDENCE
        suspects = [path for path in committed.entries if path.startswith(final)]
        if suspects and committed.home is home:
            differing = set(repo.fields("diff-index", "--name-only", "-z", "HEAD", "--", *home.folders))
            suspects = [path for path in suspects if home.prefix + path in differing]
        now = blob_ids(repo, [home.prefix + path for path in suspects])
        for path in suspects:
            entry = committed.entries[path]
            if home.prefix + path not in now:
                yield rewritten_evidence(path, "removed")
            elif now[home.prefix + path] != entry.oid or self._mode_differs(path, entry.mode):
                yield rewritten_evidence(path, "changed")

    def _mode_differs(self, path: str, mode: str) -> bool:
        executable = bool(os.lstat(self.storage.path(path)).st_mode & stat.S_IXUSR)
        return mode[:3] == "100" and executable != (mode == "100755") and self._repo.enabled("core.filemode")


def staged_findings(repo: Repository, only_if_changed: bool = False) -> list[GraphFinding]:
    """Return what would be wrong with the commit that Git is about to make."""
    staged, committed = GraphInTree.staged(repo), GraphInTree.committed(repo)
    if only_if_changed and staged.entries == committed.entries:
        return []
    findings = list(GraphReview(committed, staged, _being_merged(repo)).findings())
    # The search reads the whole diff, so it waits until the files are known to be within their limits.
    return findings or list(_staged_secrets(repo, staged.home))


def _staged_secrets(repo: Repository, home: Home) -> Iterator[GraphFinding]:
    """Search the lines that the commit adds to the graph, which an editor or another tool may have written."""
    if os.environ.get("KEEP_CODING_EXECUTION") or _being_merged(repo):
        return  # a checkpoint's secrets gate has seen these lines, or a merge brings them already committed
    from keepcoding.git.known_secrets import secrets_of
    from keepcoding.system.secrets.scanner import find_secrets

    options = ("--cached", "-U0", "--text", "--no-color", "--no-ext-diff", "--no-textconv", "--no-prefix")
    patch = repo.run("diff", *options, "--", *home.folders, env=hook_index()).decode(errors="replace")
    with secrets_of(repo.root):
        for part in patch.split("\ndiff --git "):
            path, _, changes = part.partition("\n+++ ")[2].partition("\n")
            lines = changes.replace('\\"', '"').split("\n")
            added, removed = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "+-")
            if rules := sorted({each.rule for each in find_secrets(added) if each.value not in removed}):
                yield GraphFinding("secret", path.strip(), f"adds a secret ({', '.join(rules)}); take it out")


def rewrites_since(repo: Repository, revision: str) -> Iterator[GraphFinding]:
    """Compare each commit after `revision` with its parents, so that a rewrite is reported where it happened."""
    start = repo.resolve(f"{revision}^{{commit}}")
    if start is None:
        hint = "Name a commit, branch or tag; a shallow clone may have to fetch it first."
        raise ClaimsError("GK002", f"--since {shown(revision)} is not a commit of this repository.", hint)
    for commit in repo.text(
        "rev-list", "--full-history", "--reverse", f"{start}..HEAD", "--", *EVERY_FOLDER
    ).split():
        parents = repo.text("rev-parse", f"{commit}^@").split()
        if not parents and repo.text("rev-parse", "--is-shallow-repository") == "true":
            message = (
                f"The history before {commit[:12]} is not in this shallow clone, so it cannot be checked."
            )
            raise ClaimsError("GK004", message, "Run `git fetch --unshallow`, then try again.")
        for finding in _rewrites_in(repo, commit, parents):
            yield GraphFinding(
                finding.code, finding.context, f"in {commit[:12]}: {finding.message}", finding.path
            )


def _rewrites_in(repo: Repository, commit: str, parents: list[str]) -> Iterator[GraphFinding]:
    new = GraphInTree.at(repo, commit)
    olds = [old for parent in parents if (old := GraphInTree.at(repo, parent)).entries]
    if all(old.entries == new.entries for old in olds):
        return
    files = new.files()
    for old in olds:
        yield from rewritten_evidence_between(old, new)
        if suspect := rewritten_files(old.files(), files):
            needed = files if any(map(is_part, [*suspect, *files])) else suspect
            graph = Graph({key: files[key] for key in needed if key in files})
            merged = [Graph(other.files()) for other in olds if other is not old]
            if not graph.unparsed:  # the next commit reports that, as GK150
                yield from history_findings(suspect, graph, merged)


def _being_merged(repo: Repository) -> list[GraphInTree]:
    marker = repo.git_dir / "MERGE_HEAD"
    return [GraphInTree.at(repo, commit) for commit in marker.read_text().split()] if marker.exists() else []


def _repeated_keys(graph: Graph) -> list[GraphFinding]:
    findings: list[GraphFinding] = []

    def note_repeats(pairs: list[tuple[str, Any]]) -> None:
        record = dict(pairs)
        if len(record) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                if key in seen:
                    message = (
                        f"the key {shown(key)} appears twice in one object of {path}; the last one counts"
                    )
                    findings.append(GraphFinding("GK301", str(record.get("id", path)), message, path))
                seen.add(key)

    for key, data in graph.files.items():
        path = FILES.get(key, key)
        encoding.parse(data, note_repeats)
    return findings
