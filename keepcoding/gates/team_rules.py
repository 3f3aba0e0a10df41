"""Read `keep-coding.toml` from Git. The work tree's copy never counts, since the agent can edit it."""

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.team_rules import RULES_FILE, TeamRules
from keepcoding.domain.text import decode
from keepcoding.git.repository import Repository
from keepcoding.system.documents.reader import parse_document


def read_rules(repo: Repository, tree: str | None) -> TeamRules:
    """Return the rules in a tree or commit. A bad file raises `RefusedError` with the code `invalid-rules`."""
    return parse_rules(rules_text(repo, tree))


def rules_text(repo: Repository, tree: str | None) -> str:
    return decode((tree and repo.read(tree, RULES_FILE)) or b"")


def parse_rules(text: str) -> TeamRules:
    if not text.strip():
        return TeamRules()
    what = f"file {RULES_FILE}"
    try:
        return TeamRules.parse(parse_document(text, what, ".toml"), what)
    except RefusedError as error:
        hint = f"The operator corrects {RULES_FILE} and commits it. Its keys are protected, checks and approvePlan."
        raise RefusedError("invalid-rules", error.message, hint) from None
