"""The checks that `doctor` makes of the semantic graph."""

from keepcoding.domain.health import Check
from keepcoding.domain.text import counted
from keepcoding.ecosystems.parsing import grammars
from keepcoding.git.repository import Repository
from keepcoding.semantic import record
from keepcoding.semantic.graph import open_graph
from keepcoding.semantic.learning import TRACERS
from keepcoding.semantic.summary import GraphStatistics

_MAX_FILES_NAMED = 5


def checks(repo: Repository) -> list[Check]:
    return [_grammars(), _index(repo), _record(repo)]


def _grammars() -> Check:
    damage: dict[str, None] = {}
    for language in grammars.LANGUAGES:
        for verify in (grammars.verified_grammar, grammars.verified_query):
            try:
                verify(language)
            except grammars.DamagedAssetError as error:
                damage[str(error)] = None
    if not damage:
        return Check.ok("grammars", "Every grammar and query matches the manifest.")
    return Check.problem(
        "grammars",
        f"Some languages are degraded to an import scan: {'; '.join(damage)}.",
        "Reinstall Keep Coding, with tree-sitter-language-pack from its wheel.",
    )


def _index(repo: Repository) -> Check:
    with open_graph(repo) as graph:
        statistics = GraphStatistics.of(graph)
    if not statistics.degraded:
        return Check.ok("index", str(statistics))
    named = [f"{path} ({cause})" for path, cause in list(statistics.degraded.items())[:_MAX_FILES_NAMED]]
    return Check.warning(
        "index",
        f"{counted(len(statistics.degraded), 'file')} degraded to an import scan: {', '.join(named)}.",
        "A change that reaches one runs the wider suite. `keep-coding index` lists them.",
    )


def _record(repo: Repository) -> Check:
    try:
        learned = record.load(repo)
    except record.UnusableRecordError as problem:
        message = f"The learned record {problem}, so tests are chosen from the static graph."
        hint = f'Run `keep-coding index --learn "{TRACERS[0].example_command}"`.'
        return Check.warning("learned-record", message, hint)
    message = f"Covers {counted(len(learned.tests), 'test file')}." if learned else "Nothing learned yet."
    return Check.ok("learned-record", message)
