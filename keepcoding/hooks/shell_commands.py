"""Find the calls of Keep Coding in a shell script, and the files that the script visibly writes.

This stops an agent that takes a shortcut. It does not stop one that hides a command in a file.
"""

import os
import re

from keepcoding.domain.launchers import LAUNCHERS
from keepcoding.domain.shell import SHELLS, Command, is_assignment, program_name, split
from keepcoding.hooks.events import valid_path

OPERATOR_COMMANDS = frozenset(
    (
        "approve",
        "reject",
        "waive",
        "unblock",
        "pause",
        "unpause",
        "abandon",
        "leave-out",
        "confirm",
        "adopt",
        "uninstall",
    )
)
_OPERATOR_SETTINGS = (
    "KEEP_CODING_EXECUTION_POLICY_PATH",
    "KEEP_CODING_CRITIC_COMMAND",
    "KEEP_CODING_STATE_DIR",
)
_OUR_NAMES = ("keep-coding", "keepcoding", "keep_coding")
_SHELLS = {*SHELLS, "ksh", "fish", "pwsh", "powershell", "cmd", "su", "script"}
_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "export", "local", "declare"}
_LAUNCHER_SUBCOMMANDS = ("run", "tool", "exec", "x")
_CHANGES_EVERY_ARGUMENT = {"rm", "mv", "tee", "truncate", "chmod", "unlink", "shred", "touch"}
_CHANGES_LAST_ARGUMENT = {"cp", "ln", "install", "rsync"}
_SQL_WRITES = ("update ", "insert ", "delete ", "drop ", "replace ", "alter ")
_MAX_DEPTH = 6
_MAX_PATH_LENGTH = 4096
# A few lines can double a variable until no memory is left, so a script may expand only this far.
_BASE_BUDGET, _BUDGET_PER_CHARACTER = 20_000, 20


class KeepCodingCall:
    """One call of the `keep-coding` command."""

    def __init__(self, arguments: list[str], directory: str) -> None:
        self.directory = directory
        self.words: list[str] = []
        self._asks_for_help = arguments[-1:] in (["--help"], ["-h"])
        remaining = iter(arguments)
        for word in remaining:
            if word.startswith("-C"):
                self.directory = os.path.join(self.directory, word[2:] or next(remaining, ""))
            elif not word.startswith("-"):
                self.words.append(word)
            elif word not in ("--help", "-h"):
                self._asks_for_help = False  # `--help` may be this option's value

    @property
    def operator_command(self) -> str | None:
        name, *rest = self.words or [""]
        if self._asks_for_help:
            return None
        if name == "policy" and rest and rest[0] not in ("show", "schema", "log"):
            return f"policy {rest[0]}"
        return name if name in OPERATOR_COMMANDS else None

    @property
    def starts_phase(self) -> bool:
        return self.words[:1] in (["start"], ["parallel"]) and not self._asks_for_help


class ScriptEffects:
    def __init__(self, text: str, directory: str) -> None:
        self.calls: list[KeepCodingCall] = []
        self.changed_files: list[str] = []
        self._directory = directory
        self._variables: dict[str, str] = {}
        self._depth = 0
        self._budget = _BASE_BUDGET + _BUDGET_PER_CHARACTER * len(text)
        self._read_commands(text)

    @property
    def changed_setting(self) -> str | None:
        """Return an operator's variable that the script changes, if the script also calls Keep Coding."""
        assigned = (name for name in _OPERATOR_SETTINGS if name in self._variables)
        changed = (name for name in assigned if self._variables[name] != os.getenv(name))
        return next(changed, None) if self.calls else None

    def _read_commands(self, text: str) -> None:
        for command in split(text):
            self._note_changes(list(map(self._expanded, command.outputs)))
            self._run(self._without_prefixes(command.words), command)

    def _read_inner(self, text: str) -> None:
        if self._depth < _MAX_DEPTH and self._spend(len(text)):
            self._depth += 1
            self._read_commands(text)
            self._depth -= 1

    def _run_inner(self, words: list[str], command: Command) -> None:
        if self._depth < _MAX_DEPTH and self._spend(len(words)):
            self._depth += 1
            self._run(words, command)
            self._depth -= 1

    def _spend(self, size: int) -> bool:
        """Take `size` from the expansion budget, and return whether it was available."""
        fits = size < self._budget
        self._budget -= size + 1 if fits else 0
        return fits

    def _without_prefixes(self, words: list[str]) -> list[str]:
        for index, word in enumerate(words):
            if not self._note_assignment(word) and word not in _KEYWORDS:
                program = self._expanded(word)
                first = program.split() if word.startswith("$") and word[1:2] != "(" else [program]
                return [*first, *map(self._expanded, words[index + 1 :])]
        return []

    def _note_assignment(self, word: str) -> bool:
        name, _, value = word.partition("=")
        if not is_assignment(word) or value.startswith("="):  # `keep_coding==0.1` names a package
            return False
        self._variables[name] = self._expanded(value)
        return True

    def _expanded(self, word: str) -> str:
        if "$" not in word:
            return word
        return re.sub(r"\$\{?(\w+)\}?", self._value_of, word)

    def _value_of(self, variable: re.Match[str]) -> str:
        name = variable[1]
        built_in = {"HOME": os.path.expanduser("~"), "PWD": self._directory}
        value = self._variables.get(name, built_in.get(name))
        return value if value is not None and self._spend(len(value)) else variable[0]

    def _run(self, words: list[str], command: Command) -> None:
        if not words:
            return
        program, arguments = _program_name(words[0]), words[1:]
        if program in _OUR_NAMES:
            self.calls.append(KeepCodingCall(arguments, self._directory))
        elif program == "python":
            self._run_python(arguments)
        elif program in _SHELLS or program == "eval":
            self._run_shell(["-c", *arguments] if program == "eval" else arguments, command)
        elif program in LAUNCHERS:
            self._run_launcher(arguments, command)
        elif program in ("cd", "pushd") and arguments:
            self._directory = self._path_of(arguments[-1])[:_MAX_PATH_LENGTH]
        elif program == "find" and "-exec" in arguments:
            self._run_inner(arguments[arguments.index("-exec") + 1 :], command)
        else:
            self._note_changes(_files_changed_by(program, arguments, command))

    def _run_python(self, arguments: list[str]) -> None:
        for index, word in enumerate(arguments):
            is_module = word.startswith("-") and word[1:2] != "-" and word.endswith("m")
            target = word.removeprefix("-m").removesuffix(".py").removesuffix("__main__").rstrip("./")
            if not is_module and _program_name(target) in _OUR_NAMES:
                self.calls.append(KeepCodingCall(arguments[index + 1 :], self._directory))
            if not word.startswith("-") and arguments[index - 1] not in ("-X", "-W"):
                if word in ("uv", "pipx"):
                    self._run_inner(arguments[index:], Command())
                return

    def _run_shell(self, arguments: list[str], command: Command) -> None:
        for index, word in enumerate(arguments):
            has_short_c = word.startswith("-") and not word.startswith("--") and "c" in word
            if has_short_c or word.lower() in ("/c", "-command", "--command"):
                self._read_inner(" ".join(arguments[index + 1 :]).removeprefix("-- "))
                self._read_inner("".join(arguments[index + 1 : index + 2]))
                return
        if all(word.startswith("-") for word in arguments):  # its script is its standard input
            source = command.piped_from or Command()
            self._read_inner(command.input or source.input or " ".join(source.words[1:]))

    def _run_launcher(self, arguments: list[str], command: Command) -> None:
        """Any word after an option may be that option's value, or may be the program."""
        for index, word in enumerate(arguments[:50]):
            belongs_to_launcher = word.startswith("-") or word[:1].isdigit() or word in _LAUNCHER_SUBCOMMANDS
            if self._note_assignment(word) or belongs_to_launcher:
                continue
            previous = arguments[index - 1] if index else ""
            if previous == "-S":
                self._read_inner(" ".join(arguments[index:]))
            self._run_inner(arguments[index:], command)
            if not previous.startswith("-") or previous == "--":
                return

    def _note_changes(self, paths: list[str]) -> None:
        self.changed_files += map(self._path_of, paths)

    def _path_of(self, word: str) -> str:
        return os.path.join(self._directory, os.path.expanduser(valid_path(word)))


def _program_name(word: str) -> str:
    """Also find the name in `$(which keep-coding)` and in `keep-coding@0.1`."""
    name = program_name(word.replace(" ", "/").rstrip(")`"))
    return program_name(name.partition("@")[0].partition("==")[0].partition("[")[0])


def _files_changed_by(program: str, arguments: list[str], command: Command) -> list[str]:
    files = [word for word in arguments if not word.startswith("-")]
    if program in _CHANGES_EVERY_ARGUMENT:
        return files
    if program in _CHANGES_LAST_ARGUMENT:
        return files[-1:]
    if program in ("sed", "perl") and any(word.startswith(("-i", "-pi", "--in-index")) for word in arguments):
        return files
    if program == "sqlite3":
        statements = " ".join([*files[1:], command.input]).lower()
        return files[:1] if any(verb in statements for verb in _SQL_WRITES) else []
    return []
