"""The manual states each limit once, with the value that the code has."""

import pkgutil
import re

import pytest

from tests.support import CHECKOUT

# <module.NAME> stands for a constant of `keepcoding`; <module.NAME MiB> gives it in that unit.
STATED = {
    "limits.md": [
        "| A document | <system.document_limits.MOST_BYTES MiB>",
        "<system.document_limits.MOST_DEPTH> levels deep, <system.document_limits.MOST_VALUES> values",
        "<system.document_limits.MOST_DIGITS> digits",
        "a writer within <system.bounded_input.SECONDS_FOR_A_WRITER> seconds",
        "first <domain.model._MOST_PROBLEMS_SHOWN>; counting stops at <domain.model.PROBLEMS_COUNTED> |",
        "| A prompt | <operations.project.MOST_PROMPT_CHARACTERS> characters",
        "<domain.plan.MOST_PHASES> in a plan; <workflow.parallel.MOST_AT_ONCE> in parallel",
        "<domain.globs.MOST_CHARACTERS> characters, <domain.globs.MOST_STARS> stars",
        "<domain.globs.MOST_BRACE_EXPANSIONS> brace expansions",
        "<domain.globs.MOST_PATTERNS> patterns",
        "secrets | <gates.secrets.MOST_FILE_BYTES MiB>",
        "say | <gates.suites.tree_files._MOST_BYTES> bytes",
        "brief | Cut to <domain.brief.MOST_CHARACTERS> characters",
        "excerpt | Cut to <gates.excerpts.MOST_CHARACTERS> characters",
        "gate | Cut to <gates.pipeline._MOST_FINDINGS>, besides",
        "a critic's to <gates.critic.MOST_FINDINGS> |",
        "<workflow.attempts._MOST_DIFF_FILES> files and <workflow.attempts._MOST_DIFF_CHARACTERS> characters",
        "output in the journal | Cut to <workflow.attempts._MOST_KEPT_OUTPUT> characters",
    ],
    "assumptions.md": ["at most <workflow.links.MOST_LINKS> links"],
    "claims.md": [
        "<claims.storage.MOST_BYTES MiB>; <claims.evidence.MOST_BYTES MiB>; <claims.side_files.MOST_BYTES MiB>",
        "appended | <claims.append.MOST_TEXT> characters",
        "the first <claims.accepted._MOST_ANCHORS> by name",
        "<claims.anchors._MOST_COMMITS> commits to anchored files; <claims.anchors._MOST_VERSIONS_PARSED> for",
        "<claims.reading.MOST_LINES_SHOWN> lines of a claim, and <claims.reading.MOST_COLUMNS_SHOWN> characters",
        "<claims.findings._MOST_PER_CODE> by `check`; <claims.layouts._MOST_LISTED> by `doctor`",
    ],
    "dashboard.md": [
        "at most <workflow.review.description.MOST_BYTES> bytes",
        "longer than <dashboard.listings.MOST_LINES> lines",
        "stops at <dashboard.listings.MOST_DIFF_LINES> lines",
    ],
    "evaluation.md": [
        "at once, up to <operations.evaluation.MOST_JOBS>.",
        "is cut to <evaluation.workspace.MOST_OUTPUT_BYTES MiB>",
        "folder of at most <evaluation.tasks.MOST_TASK_BYTES MiB>",
    ],
    "hosts.md": [
        "at most <hooks.responses.MOST_INJECTED> characters",
        "malformed or over <hooks.fast_path.MOST_INPUT_BYTES MiB>",
        "no answer within <hooks.fast_path.MOST_SECONDS> seconds",
    ],
    "impact.md": [
        "Over <semantic.limits.MINIFIED_BYTES> bytes, with lines of over <semantic.limits.MINIFIED_LINE> bytes",
        "to parse | <semantic.limits.MOST_BYTES_PARSED MiB>",
        "scanned | <semantic.limits.MOST_BYTES_SCANNED MiB>",
        "<semantic.limits.MOST_SECONDS_A_FILE> seconds a file",
        "at most <semantic.limits.MOST_FILES_SEARCHED_BY_SYMBOL> files",
        "at most <semantic.limits.MOST_SYMBOLS_EXAMINED> symbols",
    ],
    "import.md": [
        "at most <workflow.importing.markdown.MOST_LINES> lines",
        "lines and <workflow.importing.markdown.MOST_CHARACTERS> characters",
        "cut at <workflow.importing.drafting._MOST_GOAL_CHARACTERS> characters",
    ],
    "mcp.md": [
        "a message over <mcp_server.standard_input.MOST_MESSAGE_BYTES MiB>",
        "A reply over <mcp_server.replies.MOST_CHARACTERS> characters",
        "Text of up to <workflow.file_tools.MOST_FILE_BYTES MiB>, <operations.files._MOST_CHARACTERS_READ> char",
        "diff of up to <workflow.patches.MOST_PATCH_BYTES KiB>",
        "`MAX_BODY_BYTES` | <system.http_guard.MOST_BODY_BYTES digits> |",
    ],
    "memory.md": [
        "<memory.inputs.MOST_CONTENT_CHARACTERS> characters and <memory.inputs.MOST_FACTS> given facts",
        "relation | <memory.inputs.MOST_NAME_CHARACTERS> characters",
        "<memory.inputs.MOST_QUERY_CHARACTERS> characters, of which <memory.terms.MOST_QUERY_TERMS> distinct",
        "`k` up to <memory.inputs.MOST_HITS> |",
        "a hit | <memory.search._LONGEST_TEXT> characters",
        "# at most <memory.context.MOST_CHARACTERS> characters",
        "| HTTP body | <memory_api.http.MOST_BODY_BYTES MiB>",
        "<memory.importing.MOST_BYTES GiB> and <memory.importing.MOST_LINES> lines",
        "each of at most <memory.importing.MOST_LINE_BYTES MiB>",
    ],
    "playbook.md": ["the newest <workflow.playbook_file.MOST_LESSONS> entries"],
    "policy.md": [
        "is larger than <system.policy_file.MOST_BYTES MiB>",
        "Beyond <gates.command_output.MOST_EVIDENCE_BYTES MiB>, its start",
    ],
    "test-integrity.md": ["A report over <gates.suites.reports.MOST_REPORT_BYTES MiB>"],
    "verify.md": [
        "proof may be at most <workflow.verify.proof.MOST_FILE_BYTES MiB>",
        "may hold <workflow.verify.proof.MOST_VALUES> values",
        "The first <workflow.verify.unverified.MOST_FINDINGS> unverified files",
    ],
}
NOT_LIMITS_OF_INPUT = {"hooks.stopping.MOST_PUSHES", "system.tree_outline.MOST_ENTRIES"}

PLACEHOLDER = re.compile(r"<([\w.]+)(?: (\w+))?>")
UNITS = {"KiB": 1024, "MiB": 1024**2, "GiB": 1024**3}
PAGES = {page.name: " ".join(page.read_text(encoding="utf-8").split()) for page in CHECKOUT.glob("docs/*.md")}


def spelled(placeholder):
    name, unit = placeholder.groups()
    value = pkgutil.resolve_name(f"keepcoding.{name}")
    if unit in UNITS:
        return f"{value / UNITS[unit]:g} {unit}"
    return str(value) if unit == "digits" else f"{value:,.15g}"


def pages_saying(phrase):
    return [name for name, text in PAGES.items() for _ in re.findall(rf"(?<![\d,]){re.escape(phrase)}", text)]


@pytest.mark.parametrize("page", STATED)
def test_a_page_states_the_codes_values_and_no_other_repeats_them(page):
    phrases = [PLACEHOLDER.sub(spelled, template) for template in STATED[page]]
    assert {phrase: pages_saying(phrase) for phrase in phrases} == {phrase: [page] for phrase in phrases}


def test_every_public_limit_is_stated():
    package = CHECKOUT / "keepcoding"
    defined = {
        ".".join([*file.relative_to(package).with_suffix("").parts, name])
        for file in package.rglob("*.py")
        for name in re.findall(r"^(MOST_\w+) = ", file.read_text(encoding="utf-8"), re.MULTILINE)
    }
    stated = {name for page in STATED.values() for each in page for name, _ in PLACEHOLDER.findall(each)}
    assert defined - stated == NOT_LIMITS_OF_INPUT


def test_the_lengths_of_a_plans_texts_are_those_of_its_schema(repo):
    phase = repo.ok("plan", "schema")["$defs"]["Phase"]["properties"]
    lengths = (
        f"| {phase['goal']['maxLength']:,} characters; {phase['title']['maxLength']} for a phase's title"
    )
    assert pages_saying(lengths) == ["limits.md"]
