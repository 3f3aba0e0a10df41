"""Find the variables that we would remove although the project uses them.

Without such a variable, tests may fall back to a real database, skip themselves or fail. So nothing runs
until the operator has chosen to pass it or to do without it.
"""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from keepcoding.domain.environment import undecided_variables
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.paths import is_inert, is_lock_file
from keepcoding.domain.policy import Policy
from keepcoding.domain.text import decode, one_line
from keepcoding.ecosystems.registry import UNKNOWN, ecosystem_of
from keepcoding.git.known_secrets import env_file_settings
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths
from keepcoding.git.tree import Tree

_NOT_RUN_HERE = re.compile(
    r"^(\.(github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker|drone|travis|cirrus|devcontainer|goreleaser)\b"
    r"|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec|\.?appveyor|Jenkinsfile)"
)
_COMMENT = re.compile(
    r"(^|\s)(#(?![\[!{]|define|if|[a-z_]\w* *[=(:])|//|/\*|<!--).*|^[ \t]*(\*|;|--) .*", re.MULTILINE
)
_TRIPLE_QUOTED = re.compile(r'(?P<docstring>^[ \t]*r?)?""".*?"""', re.MULTILINE | re.DOTALL)
# These read a variable for each field of a settings class, whatever the field's letter case.
_SETTINGS_LIBRARIES = (
    *("BaseSettings", "env_prefix", "Dynaconf", "environ.config", "envconfig", "AutomaticEnv", "koanf"),
    *("envy::", "figment", "Environment::", "AddEnvironmentVariables", "nconf", ".upper()]", ".upper())"),
)
# These read a variable that the project's own code never names.
_IMPLICIT_READERS = {
    "DATABASE_URL": (
        "dj_database_url",
        "env.db(",
        "env.db_url(",
        "sqlx::",
        "ActiveRecord",
        "node-pg-migrate",
    ),
    "PGPASSWORD": ("psycopg", "asyncpg", '"pg"', "lib/pq", "jackc/pgx", "psql "),
    "MYSQL_PWD": ("mysql ",),
    "SPRING_.*": ("org.springframework",),
    "AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)": ("boto3", "aws-sdk"),
    "OPENAI_API_KEY": ("OpenAI(",),
    "ANTHROPIC_API_KEY": ("Anthropic(",),
}


class RemovedVariables:
    """The set variables that the policy removes, and that the operator has not decided on."""

    def __init__(self, repo: Repository, policy: Policy) -> None:
        self._repo = repo
        self.names = undecided_variables(os.environ, policy)
        self._uses_by_tree: dict[str, dict[str, str]] = {}

    def uses(self, tree: str, commands: Mapping[str, str]) -> dict[str, str]:
        """Return a place that uses each variable, if any does. `commands` has further texts, by their place."""
        if not self.names:
            return {}
        texts = {place: _COMMENT.sub("", text) for place, text in commands.items()}
        if tree not in self._uses_by_tree:
            self._uses_by_tree[tree] = _uses_in(self._relevant_files(tree), self.names)
        return self._uses_in_ignored_files | self._uses_by_tree[tree] | _uses_in(texts, self.names)

    @cached_property
    def _uses_in_ignored_files(self) -> dict[str, str]:
        """Search local settings modules, and `.env` files whose different value would take the variable's place."""
        paths = (path for path in ignored_paths(self._repo) if ecosystem_of(path) is not UNKNOWN)
        files = {path: self._repo.root / path for path in paths}
        texts = {
            path: _without_prose(path, decode(file.read_bytes()))
            for path, file in files.items()
            if file.is_file()
        }
        overridden = {
            name: path
            for path, name, value in env_file_settings(self._repo.location)
            if name in self.names and value != os.environ[name]
        }
        return overridden | _uses_in(texts, self.names)

    def _relevant_files(self, tree: str) -> dict[str, str]:
        clues = [*_SETTINGS_LIBRARIES, "Settings)"]
        for name in self.names:
            clues += [name, *_implicit_readers(name)]
            for prefix, rest in _splits(name):
                clues += [*(quote + prefix for quote in "\"'`"), f"{prefix}_*", f"}}_{rest}"]
        listing = self._repo.grep("-l", "-F", "-f", "-", tree, stdin=os.fsencode("\n".join(clues)))
        paths = [each.partition(":")[2] for each in listing.split("\0")[:-1]]
        relevant = (
            path for path in paths if not (is_inert(path) or is_lock_file(path) or _NOT_RUN_HERE.match(path))
        )
        texts = Tree(self._repo, tree).texts(relevant)
        return {path: _without_prose(path, text) for path, text in texts.items()}


def question_for_operator(uses: Mapping[str, str]) -> RefusedError:
    """Return the error that names the variables, never their values, and the operator's two answers."""
    named = ", ".join(f"{one_line(name)} (used by {one_line(place)})" for name, place in sorted(uses.items()))
    options = " ".join(f"--env {shlex.quote(name)}" for name in sorted(uses))
    return RefusedError(
        "variable-removed",
        f"Nothing runs, because the policy would remove {named}. To pass it: `keep-coding policy allow {options}`. "
        f"To run without it: `keep-coding policy deny {options}`.",
        "Ask the operator to run one of those two `policy` commands. This costs no attempt, and is asked only once.",
        variables=sorted(uses),
    )


def _without_prose(path: str, text: str) -> str:
    if path.endswith(".py"):
        text = _TRIPLE_QUOTED.sub(lambda match: match[0] if match["docstring"] is None else "", text)
    return _COMMENT.sub("", text)


def _uses_in(texts: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    settings = {
        place: text for place, text in texts.items() if _has_any(text, (*_SETTINGS_LIBRARIES, "Settings)"))
    }
    all_settings = "\n".join(settings.values())
    if not _has_any(all_settings, _SETTINGS_LIBRARIES):
        settings = {}
    uses = {}
    for name in names:
        places = [
            *(place for place, text in texts.items() if _has_word(text, name)),
            *(place for place, text in settings.items() if _has_field(text, name, all_settings)),
            *(place for place, text in texts.items() if _builds_name(text, name)),
            *(place for place, text in texts.items() if _has_any(text, _implicit_readers(name))),
        ]
        if places:
            uses[name] = places[0]
    return uses


def _has_field(text: str, name: str, all_settings: str) -> bool:
    """Return whether a settings class reads the variable, as `db_password` with the prefix `APP_` does."""
    fields = [
        name,
        *(rest for prefix, rest in _splits(name) if _has_prefix(all_settings.upper(), prefix.upper())),
    ]
    return any(
        all(
            re.search(rf"\b{re.escape(part).replace('_', '[_.-]?')}\b", text, re.IGNORECASE)
            for part in field.split("__")
        )
        for field in fields
    )


def _builds_name(text: str, name: str) -> bool:
    """Return whether the text joins the name from parts, or passes it by a wildcard such as tox's `APP_*`."""
    return any(
        re.search(rf"\b{re.escape(prefix)}_\*|\}}_{re.escape(rest)}[\"'`]", text)
        or (_has_prefix(text, prefix) and re.search(rf"[\"'`}}]_?{re.escape(rest)}[\"'`]", text))
        for prefix, rest in _splits(name)
    )


def _has_prefix(text: str, prefix: str) -> bool:
    return bool(re.search(rf"[\"'`]{re.escape(prefix)}_*[\"'`{{$%#]", text))


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text))


def _has_any(text: str, clues: Sequence[str]) -> bool:
    return any(clue in text for clue in clues)


def _splits(name: str) -> list[tuple[str, str]]:
    """Return each way to split a name at its underscores into a prefix and the rest."""
    return [(name[: gap.start()], name[gap.end() :]) for gap in re.finditer(r"(?<=[^_])_+(?=[^_])", name)]


def _implicit_readers(name: str) -> Sequence[str]:
    return next((clues for pattern, clues in _IMPLICIT_READERS.items() if re.fullmatch(pattern, name)), ())
