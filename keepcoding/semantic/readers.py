"""Find the code that reads a prose file. For example, a test may run the README's examples."""

import os
import re
from collections.abc import Collection

from keepcoding.domain.paths import OWN_FOLDER, is_in_test_folder, is_inert, is_prose, name_of
from keepcoding.ecosystems.paths import is_parsed, is_source
from keepcoding.git.repository import Repository


def is_unread(repo: Repository, tree: str, paths: Collection[str]) -> bool:
    """Return whether no test of this tree can depend on any of these files."""
    if not all(is_inert(path) and not is_parsed(path) for path in paths):
        return False
    return not any(readers_of(repo, tree, paths).values())


def readers_of(repo: Repository, tree: str | None, paths: Collection[str]) -> dict[str, list[str]]:
    """Map each file to the code that has its name in a string, or a pattern such as `*.md`."""
    spellings = {path: _spellings(path) for path in paths if not path.startswith(OWN_FOLDER)}
    words = {word for words in spellings.values() for word in words}
    lines = _lines_holding(repo, tree, words) if words else []
    readers = {
        word: {file for file, line in lines if word in line and _names(file, line, word)} for word in words
    }
    return {path: sorted({file for word in own for file in readers[word]}) for path, own in spellings.items()}


def _spellings(path: str) -> list[str]:
    name = name_of(path)
    suffix = os.path.splitext(name)[1]
    patterns = [f"*{suffix}"] if suffix and is_prose(path) else []
    return [word for word in (name, *patterns) if "\n" not in word]


def _lines_holding(repo: Repository, tree: str | None, words: Collection[str]) -> list[tuple[str, str]]:
    wanted = os.fsencode("\n".join(words))
    where = tree or "--untracked"
    rows = re.findall(r"([^\0]*)\0(.*)\n", repo.grep("-F", "-f", "-", where, stdin=wanted))
    lines = [(path.removeprefix(f"{where}:"), line) for path, line in rows]
    return [(path, line) for path, line in lines if is_parsed(path) or _is_test_script(path)]


def _is_test_script(path: str) -> bool:
    return is_source(path) and is_in_test_folder(path)


def _names(reader: str, line: str, word: str) -> bool:
    """Return whether a line of code names the file. Outside a shell script, only a quoted name counts."""
    name = re.escape(word)
    pattern = rf"[\"'/]{name}[\"']|/{name}`" if is_parsed(reader) else rf"^(?!\s*#).*(?<![\w.-]){name}"
    return bool(re.search(pattern, line))
