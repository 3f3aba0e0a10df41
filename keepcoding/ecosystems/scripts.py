"""What a package script, a Makefile target or a shell script would run, found by reading it."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from keepcoding.domain.shell import SHELLS, split
from keepcoding.git.tree import Tree

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_MAKEFILE_TEMPLATES = ("Makefile.am", "Makefile.in")
_FOLDER_OPTIONS = ("--prefix", "-C", "--cwd", "--dir", "--directory")
_NPM_PLACEHOLDER = "no test specified"

_Rules = dict[str, tuple[list[str], list[str]]]  # for each target: its prerequisites and its recipe


class Script(NamedTuple):
    file: str  # empty for the text of `sh -c`
    name: str  # of the target, or of the file
    text: str | None  # None where this tree does not define it
    folder: str = ""

    def commands(self) -> Iterator[list[str]]:
        return (each.words for each in split(self.text or "") if each.words and not each.is_substituted)


def script_of(program: str, words: list[str], folder: str, files: Tree) -> Script | None:
    """`words` is the whole command. None where it runs no script of the project's."""
    if program in PACKAGE_MANAGERS:
        return _package_script(program, words[1:], folder, files)
    if program in ("make", "gmake"):
        return _make_target(words[1:], folder, files)
    if program in SHELLS and len(words) > 2 and re.fullmatch(r"-\w*c", words[1]):
        return Script("", words[2], words[2], folder)
    named = [word for word in words[1:] if not word.startswith("-")] if program in SHELLS else words
    path = joined(folder, named[0]) if named else ""
    is_shell_script = program in SHELLS or path.endswith(".sh")
    if is_shell_script or ("/" in words[0] and re.match(r"#!.*\b(ba)?sh\b", files.text(path))):
        return Script(
            path, posixpath.basename(path), files.text(path) if path in files.entries else None, folder
        )
    return None


def package_of(text: str) -> dict[str, Any]:
    """A package.json, or nothing where it is malformed."""
    try:
        package = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def scripts_in(package: dict[str, Any]) -> dict[str, str]:
    scripts = package.get("scripts")
    return {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}


def _package_script(manager: str, words: list[str], folder: str, files: Tree) -> Script | None:
    end = words.index("--") if "--" in words else len(words)
    folder, plain = _folder_and_plain_words(words[:end], folder)
    explicit = plain[:1] in (["run"], ["run-script"])
    name, *passed_on = (plain[1:] if explicit else plain) or [""]
    name = "test" if name in ("t", "tst") else name
    file = joined(folder, "package.json")
    scripts = scripts_in(package_of(files.text(file)))
    if not explicit and (manager == "bun" or (name != "test" and (manager == "npm" or name not in scripts))):
        return None
    if name not in scripts or _NPM_PLACEHOLDER in scripts[name]:
        return Script(file, name, None, folder)
    main = " ".join([scripts[name], *map(shlex.quote, [*passed_on, *words[end + 1 :]])])
    return Script(
        file, name, "\n".join([scripts.get(f"pre{name}", ""), main, scripts.get(f"post{name}", "")]), folder
    )


def _make_target(words: list[str], folder: str, files: Tree) -> Script:
    folder, plain = _folder_and_plain_words(words, folder)
    names = [plain.pop(0)] if "-f" in words and plain else MAKEFILES
    file = next((path for name in names if (path := joined(folder, name)) in files.entries), None)
    targets = [word for word in plain if "=" not in word and not word.isdigit()]
    if file is None:  # it may be generated, as CMake's are
        has_a_template = any(joined(folder, name) in files.entries for name in _MAKEFILE_TEMPLATES)
        return Script(
            "", " ".join(targets), "" if has_a_template or folder not in files.folders else None, folder
        )
    rules = _rules(files.text(file))
    targets = targets or [name for name in rules if name[0] not in ".%"][:1]
    if not any(target in rules for target in targets) and "include " not in files.text(file):
        return Script(file, " ".join(targets), None, folder)
    return Script(file, " ".join(targets), _recipes_for(targets, rules), folder)


def _recipes_for(targets: list[str], rules: _Rules) -> str:
    """Those of their prerequisites come first."""
    wanted, seen, recipes = list(targets), set(targets), []
    for target in wanted:
        needs, recipe = rules.get(target, ([], []))
        wanted += [need for need in dict.fromkeys(needs) if need not in seen]
        seen.update(needs)
        recipes.append("\n".join(recipe))
    return "\n".join(reversed(recipes))


def _rules(makefile: str) -> _Rules:
    """With plain variables filled in."""
    text = makefile.replace("\\\n", " ")
    variables = {
        "MAKE": "make",
        **dict(re.findall(r"^(?:export +)?(\w+) *[:?]?= *(.*)$", text, re.MULTILINE)),
    }
    for _ in range(2):
        text = re.sub(r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0])[:1000], text)
    rules: _Rules = {}
    for targets, needs, inline, recipe in re.findall(
        r"^([^\s#=:][^=:\n]*)::?(?!=)([^;\n]*);?(.*)((?:\n(?:\t.*|#.*|(?=\n)))*)", text, re.MULTILINE
    ):
        for target in targets.split():
            known_needs, lines = rules.setdefault(target, ([], []))
            known_needs += needs.split()
            lines += [line.lstrip("\t @+-") for line in [inline, *recipe.splitlines()]]
    return rules


def _folder_and_plain_words(words: list[str], folder: str) -> tuple[str, list[str]]:
    plain = []
    remaining = iter(words)
    for word in remaining:
        name, _, value = word.partition("=")
        if name in _FOLDER_OPTIONS:
            folder = joined(folder, value or next(remaining, ""))
        elif not word.startswith("-"):
            plain.append(word)
    return folder, plain


def joined(folder: str, path: str) -> str:
    normal = posixpath.normpath(posixpath.join(folder, path))
    return "" if normal == "." else normal
