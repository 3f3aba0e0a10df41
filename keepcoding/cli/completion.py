"""Shell completion. Typer talks to the shells; we add phase and host names, and replace two of its scripts."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

import typer
from typer import _completion_shared
from typer._click.shell_completion import CompletionItem, split_arg_string

from keepcoding.briefing import reader
from keepcoding.system import locations

# When loaded from a file, Typer's script only defines the function, so the first Tab does nothing.
_ZSH = """
#compdef keep-coding

_keep_coding_completion() {
  eval $(env _TYPER_COMPLETE_ARGS="${words[1,$CURRENT]}" _KEEP_CODING_COMPLETE=complete_zsh keep-coding)
}

compdef _keep_coding_completion keep-coding
if [[ $funcstack[1] == _keep-coding ]]; then _keep_coding_completion; fi
"""
# Typer's script starts the program twice for each Tab.
_FISH = """
function __keep_coding_completion
    env _KEEP_CODING_COMPLETE=complete_fish _TYPER_COMPLETE_FISH_ACTION=get-args \\
        _TYPER_COMPLETE_ARGS=(commandline -cp | string join ' ') keep-coding | string match --regex '.+'
    or __fish_complete_path (commandline -ct)
end

complete --command keep-coding --no-files --arguments '(__keep_coding_completion)'
"""

_Values = Callable[[Any], Iterable[CompletionItem]]


def replace_scripts() -> None:
    _completion_shared._completion_scripts.update(zsh=_ZSH, fish=_FISH)


def typed_words() -> list[str]:
    """Return the words between the program's name and the cursor."""
    if os.environ["_KEEP_CODING_COMPLETE"] != "complete_bash":
        return split_arg_string(os.environ.get("_TYPER_COMPLETE_ARGS", ""))[1:]
    return split_arg_string(os.environ["COMP_WORDS"])[1 : int(os.environ["COMP_CWORD"]) + 1]


def answer(app: typer.Typer) -> None:
    """Print the completions and exit."""
    root = typer.main.get_command(app)
    for parameter in _parameters_under(root):
        if values := _values_of(parameter):
            parameter.shell_complete = _completer(values)
    root([], prog_name="keep-coding")


def _parameters_under(command: Any) -> Iterator[Any]:
    yield from command.params
    for each in getattr(command, "commands", {}).values():
        yield from _parameters_under(each)


def _values_of(parameter: Any) -> _Values | None:
    placeholder = parameter.metavar or ""
    if "PHASE" in placeholder or "--phase" in parameter.opts:
        return _phases
    return _hosts if "HOST" in placeholder else None


def _completer(values: _Values) -> Callable[[Any, str], Sequence[CompletionItem]]:
    return lambda context, prefix: [item for item in values(context) if item.value.startswith(prefix)]


def _hosts(context: Any) -> list[CompletionItem]:
    from keepcoding.integrations.hosts import HOSTS

    return [CompletionItem(name) for name in HOSTS]


def _phases(context: Any) -> list[CompletionItem]:
    """List the project's phases. Without a readable project, return nothing: completion must not fail."""
    directories = [
        name for each in (context.find_root(), context) for name in each.params["directories_"] or ()
    ]
    location = locations.find(os.path.join(".", *map(os.path.expanduser, directories)))
    try:
        connection = location and reader.connect(location)
        if not (location and connection):
            return []
        with closing(connection):
            project = reader.current_project(connection, location)
            query = "SELECT id, status FROM phases WHERE project_id = ? ORDER BY position"
            rows = connection.execute(query, (project and project.project_id,)).fetchall()
    except sqlite3.Error:
        return []
    return [CompletionItem(name, help=status) for name, status in rows]
