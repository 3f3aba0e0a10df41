"""Find out what a `just` recipe would run, by reading the justfile."""

import re
import shlex

from keepcoding.domain.launchers import option_values, skip_options
from keepcoding.domain.paths import folder_of, folders_above, resolve
from keepcoding.ecosystems.scripts import Script
from keepcoding.git.tree import Tree

_NAMES = ("justfile", "Justfile", ".justfile")
_RECIPE = re.compile(r"^@?([\w-]++)([^:\n]*+):(?!=)(.*)((?:\n(?:[ \t].*|(?=\n)))*)", re.MULTILINE)
_VARIABLE = re.compile(r"""^(?:export +)?([\w-]+) *:= *["']([^"'\n]{0,1000})["'] *$""", re.MULTILINE)
_ALIAS = re.compile(r"^alias +([\w-]+) *:= *([\w-]+)", re.MULTILINE)
_PARAMETER = re.compile(r"""([\w-]+)(?:=["']([^"']*)["'])?""")


def just_script(arguments: list[str], folder: str, files: Tree) -> Script:
    operands = skip_options(arguments, "-f --justfile -d --working-directory")
    options = arguments[: len(arguments) - len(operands)]
    start = resolve(folder, operands[0].rpartition("/")[0]) if operands else folder  # as in `just api/test`
    paths = [resolve(folder, each) for each in option_values(options, "-f --justfile")]
    paths += [resolve(each, name) for each in (start, *folders_above(start)) for name in _NAMES]
    file = next((path for path in paths if path in files.entries), "")
    text = files.text(file).replace("\r\n", "\n").replace("\\\n", " ")
    recipes = {found[0]: found[1:] for found in _RECIPE.findall(text)}
    name, *given = [operands[0].rpartition("/")[2], *operands[1:]] if operands else [*recipes, ""][:1]
    name = dict(_ALIAS.findall(text)).get(name, name)
    wanted, bodies = [name, *(each for each in given if each in recipes)], []
    for each in wanted:
        parameters, needs, body = recipes.get(each, ("", "", ""))
        wanted += [need for need in dict.fromkeys(needs.split()) if need in recipes and need not in wanted]
        values = dict(_VARIABLE.findall(text) + _PARAMETER.findall(parameters))
        if each == name and given and (declared := _PARAMETER.findall(parameters)):
            values[declared[-1][0]] = shlex.join(given[len(declared) - 1 :])
        for key, value in values.items():
            body = body.replace("{{ " + key + " }}", value).replace("{{" + key + "}}", value)
        bodies.append("\n".join(line.lstrip(" \t@-") for line in body.splitlines()))
    chosen = option_values(options, "-d --working-directory")
    folder = resolve(folder, chosen[0]) if chosen else folder_of(file) if file else folder
    return Script(file, name, "\n".join(reversed(bodies)).strip(), folder, "build")
