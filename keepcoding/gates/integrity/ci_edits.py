"""List the edits that make continuous integration less able to fail. No run can judge them, so a reviewer must."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.checks import mentions_a_check, mentions_a_runner
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.system.secrets.evidence_text import clean_output

_CI_FILE = re.compile(
    r"(\.(github|gitea|forgejo)/(workflows|actions)/.*|\.(circleci|buildkite|gitlab|woodpecker)/.*"
    r"|\.?(gitlab-ci|travis|drone|cirrus|woodpecker|appveyor|codecov|azure-pipelines.*|bitbucket-pipelines)"
    r"|\.github/codecov)\.ya?ml|Jenkinsfile"
)
_IGNORES_FAILURE = re.compile(
    r"(\|\||;)\s*(true\b|:(\s|$)|exit 0)|\|\|\s*echo\b(?!.*exit)|^\s*exit 0|\bset \+(e|o pipefail)|--exit-zero|^\t@?-"
)
_WEAKENS = re.compile(
    r"(?i)(continue-?on-?error|allow_failures?|soft_fail|informational)\W*:(?!\s*false)|catchError|\bfailure: ignore"
    r"|^(- )?(if|when|condition|only|except|exclude|ignore|paths|branches|(paths|branches)-ignore):(?!.*always)"
)
_NARROWS = re.compile(
    r"\s-(k|m|Dskip\w*|-?(ignore|deselect|exclude|skip|disable|no-|pass|if-present|collect-only))"
)
_CHECKS = re.compile(
    r"(?<![a-z])(tests?|spec|check|verify|audit|build)(?![a-z])|\bset -\w*e"
    r"|^(on|needs|target|threshold):|^(- )?(pull_request\w*|merge_group|push):?$|fail[-_](under|on|ci)"
)
_LABEL = re.compile(r"(- )?(name|displayName|id|key|restore-keys|path|cache[\w-]*|runs-on|image):|#|$")
_NEW_STEP = re.compile(r"(- )?(run|uses|script|command|steps):")
_LIST = re.compile(r"([\w-]+):\s*\[")
_MAX_LISTED = 20


def is_ci_file(path: str) -> bool:
    return bool(_CI_FILE.fullmatch(path))


def ignores_more_failures(old: str, new: str) -> bool:
    """Return whether a script gained a way to end well after a command has failed."""
    was, now = (sum(bool(_IGNORES_FAILURE.search(line)) for line in text.split("\n")) for text in (old, new))
    return now > was or bool(re.search(r"\bset -\w*e", old) and not re.search(r"\bset -\w*e", new))


def check(runs: SuiteRuns, scripts: list[str]) -> Iterator[Finding]:
    """`scripts` are the changed files that run checks. CI may run them, though the plan's commands do not."""
    paths = list(filter(is_ci_file, runs.context.candidate.changed_files))
    old, new = runs.old.texts(paths), runs.new.texts(paths)
    before, after = (
        Counter(line for text in texts.values() for line in _lines(text)) for texts in (old, new)
    )
    for path in (path for path in paths if old[path]):
        edits = list(_weakening_edits(_lines(old[path]), _lines(new[path]), before - after, after - before))
        if edits and not new[path]:
            edits = ["removes the file"]
        yield from (_finding(path, each) for each in list(dict.fromkeys(edits))[:_MAX_LISTED])
    for path in scripts if any(map(is_ci_file, runs.old.entries)) else ():
        if ignores_more_failures(runs.old.text(path), runs.new.text(path)):
            yield _finding(path, "lets a script pass after a command in it has failed")


def _lines(text: str) -> list[str]:
    """Return the lines that decide what runs, without comments and without the versions of actions."""
    lines = (re.sub(r"\s+#.*|(?<=\w)@[\w.-]+", "", line).strip() for line in text.splitlines())
    return [line for line in lines if not _LABEL.match(line)]


def _weakening_edits(
    old: list[str], new: list[str], gone: Counter[str], added: Counter[str]
) -> Iterator[str]:
    """`gone` and `added` are counted over all the files, so a step that only moved is in neither."""
    for kind, first, last, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        removed = [line for line in old[first:last] if gone[line]]
        inserted = [line for line in new[start:end] if added[line]]
        is_new_step = not removed and any(map(_NEW_STEP.match, new[start:end]))
        weak = [line for line in inserted if _WEAKENS.search(line) or _IGNORES_FAILURE.search(line)]
        yield from (f"adds `{line}`" for line in weak if not is_new_step)
        for line in removed:
            if not any(_command(line) in other for other in weak) and _is_lost(line, inserted, added):
                yield f"removes or changes `{line}`"
        if start and not is_new_step:  # An item was added to a list of exceptions, or taken from a matrix.
            heading = next((line for line in reversed(new[:start]) if not line.startswith("- ")), "")
            items = inserted if re.search("ignore|exclude|except", heading) else removed[len(inserted) :]
            items = [
                line for line in items if line.startswith("- ") and heading.endswith(":") and ": " not in line
            ]
            yield from (f"changes `{line}` under `{heading}`" for line in items if not _CHECKS.search(line))


def _is_lost(line: str, inserted: list[str], added: Counter[str]) -> bool:
    if found := _LIST.match(line):
        return not any(
            other.startswith(found[1]) and other.count(",") >= line.count(",") for other in inserted
        )
    command = _command(line)
    names_a_tool = mentions_a_check(command) or mentions_a_runner(command)
    if re.fullmatch(r"[^&;]* install\b[^&;]*", command) and not re.search(r"-D|verify|test$", command):
        return False
    if not (names_a_tool or _CHECKS.search(command) or re.search("scripts?/", command)):
        return False
    extensions = (other.partition(command)[2] for other in added if command in other)
    return all(map(_NARROWS.search, extensions))


def _command(line: str) -> str:
    return re.sub(r"^(- )?((run|script):\s*)?", "", line)


def _finding(path: str, edit: str) -> Finding:
    message = (
        f"CI may now be less able to fail: the change to {path} {one_line(clean_output(edit.encode()), 200)}."
    )
    return Finding(code=FindingCode.CI_WEAKENED, message=message, path=path, severity="warning")
