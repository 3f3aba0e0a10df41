"""The scripts that Hatch and PDM keep in pyproject.toml."""

import shlex
from typing import Any

from keepcoding.domain.launchers import launched_by, option_values
from keepcoding.domain.paths import resolve
from keepcoding.ecosystems.scripts import Script
from keepcoding.ecosystems.settings import parse_settings, strings_in, table, value_at
from keepcoding.git.tree import Tree

_MAX_DEPTH = 5


def named_script(program: str, words: list[str], folder: str, files: Tree) -> Script | None:
    """Return the script in `hatch run test:cov`, `pdm run test` or `pdm test`."""
    name, *arguments = launched_by(words) or (words[1:] if program == "pdm" else []) or [""]
    file = resolve(folder, "pyproject.toml")
    launcher, environment = ["pdm", "run"], ""
    if program == "hatch":
        file, environments = _hatch_environments(folder, files)
        environment, _, name = name.rpartition(":")
        options = option_values(words[: len(words) - len(arguments)], "-e --env")
        chosen = environment or next(iter(options), "default")
        launcher = ["hatch", "-e", chosen, "run"]
        inherited = (table(value_at(environments, [each, "scripts"])) for each in ("default", chosen))
        scripts = {key: value for each in inherited for key, value in each.items()}
    else:
        scripts = table(value_at(parse_settings(files.text(file), file), ["tool", "pdm", "scripts"]))
    if name not in scripts and not environment:
        return None
    text = "\n".join(_expanded(shlex.join([name, *arguments]), scripts, _MAX_DEPTH))
    return Script(file, name, text, folder, "package", launcher=tuple(launcher))


def hatch_test_command(files: Tree) -> str | None:
    """Return the command for the tests, if the project keeps their dependencies in an environment of Hatch."""
    _, environments = _hatch_environments("", files)
    for name in () if "hatch-test" in environments else ("test", "tests", "default"):
        if "pytest" in str(environments.get(name)):
            return f"hatch run {name}:pytest -q".replace("default:", "")
    return "hatch test" if environments else None


def _hatch_environments(folder: str, files: Tree) -> tuple[str, dict[str, Any]]:
    """Return the file that defines them too. hatch.toml overrides pyproject.toml."""
    for name, key in (("hatch.toml", "envs"), ("pyproject.toml", "tool.hatch.envs")):
        file = resolve(folder, name)
        if environments := table(value_at(parse_settings(files.text(file), file), key.split("."))):
            break
    return file, environments


def _expanded(line: str, scripts: dict[str, object], depth: int) -> list[str]:
    """A line may begin with the name of another script. Its arguments replace `{args}`, or come last."""
    name, _, arguments = line.partition(" ")
    if name not in scripts or not depth:
        return [line]
    body = scripts[name]
    if isinstance(body, dict):
        command = body.get("cmd")
        body = shlex.join(strings_in(command)) if isinstance(command, list) else command
        body = body or [table(scripts[name]).get(key) for key in ("shell", "composite")]
    others = {key: value for key, value in scripts.items() if key != name}
    lines = []
    for each in strings_in(body):
        before, placeholder, after = each.partition("{args")
        default, _, after = after.partition("}")
        filled = f"{before}{arguments or default[1:]}{after}" if placeholder else f"{each} {arguments}"
        lines += _expanded(filled.strip(), others, depth - 1)
    return lines
