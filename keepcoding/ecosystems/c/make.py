"""Find out what a make target would run, by reading the Makefile."""

import re

from keepcoding.domain.paths import resolve
from keepcoding.ecosystems.scripts import Script, folder_and_operands
from keepcoding.git.tree import Tree

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_TEMPLATES = ("Makefile.am", "Makefile.in")
_MAX_VARIABLE_LENGTH = 1000

_Rules = dict[str, tuple[list[str], list[str]]]  # each target's prerequisites and recipe


def make_script(arguments: list[str], folder: str, files: Tree) -> Script:
    folder, operands = folder_and_operands(arguments, folder)
    names = [operands.pop(0)] if "-f" in arguments and operands else _MAKEFILES
    file = next((path for name in names if (path := resolve(folder, name)) in files.entries), "")
    rules = _parse_rules(files.text(file))
    targets = [word for word in operands if "=" not in word and not word.isdigit()]
    targets = targets or [name for name in rules if name[0] not in ".%"][:1]
    if file:
        is_defined = any(target in rules for target in targets) or "include " in files.text(file)
    else:  # The Makefile may be generated, from a template or in a build folder.
        is_defined = folder not in files.folders or any(
            files.holds(resolve(folder, name)) for name in _TEMPLATES
        )
    return Script(
        file, " ".join(targets), _recipes_for(targets, rules) if is_defined else None, folder, "build"
    )


def _recipes_for(targets: list[str], rules: _Rules) -> str:
    """Return the recipes of the targets, after those of their prerequisites."""
    wanted, seen, recipes = list(targets), set(targets), []
    for target in wanted:
        needs, recipe = rules.get(target, ([], []))
        wanted += [need for need in dict.fromkeys(needs) if need not in seen]
        seen.update(needs)
        recipes.append("\n".join(recipe))
    return "\n".join(filter(None, reversed(recipes)))


def _parse_rules(makefile: str) -> _Rules:
    """Return the rules, with simple variables expanded."""
    text = makefile.replace("\\\n", " ")
    variables = {"MAKE": "make", **dict(re.findall(r"^(?:export +)?(\w+) *[:?]?= *(.*)$", text, re.M))}
    for _ in range(2):
        text = re.sub(
            r"\$[({](\w+)[)}]", lambda use: variables.get(use[1], use[0])[:_MAX_VARIABLE_LENGTH], text
        )
    rules: _Rules = {}
    for targets, needs, inline, recipe in re.findall(
        r"^([^\s#=:][^=:\n]*)::?(?!=)([^;\n]*);?(.*)((?:\n(?:\t.*|#.*|(?=\n)))*)", text, re.M
    ):
        for target in targets.split():
            known_needs, lines = rules.setdefault(target, ([], []))
            known_needs += needs.split()
            lines += [line.lstrip("\t @+-") for line in [inline, *recipe.splitlines()]]
    return rules
