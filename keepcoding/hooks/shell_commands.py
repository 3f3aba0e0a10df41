"""Find the calls of Keep Coding in a shell script, and what the script visibly writes or discards.

This stops an agent that takes a shortcut. It does not stop one that hides a command in a file.
"""

import os

from keepcoding.domain.launchers import LAUNCHERS
from keepcoding.domain.shell import SHELLS, Command, is_assignment, program_name, split
from keepcoding.hooks.events import valid_path
from keepcoding.hooks.prompts import CHAT_COMMANDS, chat_command
from keepcoding.hooks.removals import Removal, removal_of

OPERATOR_COMMANDS = frozenset((*CHAT_COMMANDS, "adopt", "uninstall"))
_OPERATOR_SETTINGS = (
    "KEEP_CODING_EXECUTION_POLICY_PATH",
    "KEEP_CODING_CRITIC_COMMAND",
    "KEEP_CODING_STATE_DIR",
    "KEEP_CODING_STEP",
)
_OUR_NAMES = ("keep-coding", "keepcoding", "keep_coding")
_SHELLS = {*SHELLS, "ksh", "fish", "pwsh", "powershell", "cmd", "su", "script"}
_KEYWORDS = {"!", "{", "if", "then", "elif", "else", "while", "until", "do", "export", "local", "declare"}
_LAUNCHER_SUBCOMMANDS = ("run", "tool", "exec", "x")
_CHANGES_EVERY_ARGUMENT = {"rm", "mv", "tee", "truncate", "chmod", "unlink", "shred", "touch"}
_CHANGES_LAST_ARGUMENT = {"cp", "ln", "install", "rsync"}
_ONLY_HANDLE_TEXT = {*_OUR_NAMES, "echo", "printf", "cat", "tee", "grep", "rg", "git", "sed"}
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
    def acts_as_a_host(self) -> bool:
        """Return whether it calls an entry point that takes the user's answers from a host."""
        return self.words[:1] in (["hook"], ["mcp"]) and not self._asks_for_help

    @property
    def starts_phase(self) -> bool:
        return self.words[:1] in (["start"], ["parallel"]) and not self._asks_for_help


class ScriptEffects:
    def __init__(self, text: str, directory: str) -> None:
        self.calls: list[KeepCodingCall] = []
        self.changed_files: list[str] = []
        self.removals: list[Removal] = []
        self.sends_chat_command = False  # it passes a prompt such as `@keep coding approve` to a program
        self._has_stashed = False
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
        first, *pieces = word.split("$")
        return first + "".join(map(self._with_value, pieces))

    def _with_value(self, piece: str) -> str:
        """Expand the variable whose name begins a piece of text that followed a `$`."""
        text = piece.removeprefix("{")
        end = next(
            (index for index, each in enumerate(text) if not (each.isalnum() or each == "_")), len(text)
        )
        built_in = {"HOME": os.path.expanduser("~"), "PWD": self._directory}
        value = self._variables.get(text[:end], built_in.get(text[:end]))
        return (
            value + text[end:].removeprefix("}")
            if value is not None and self._spend(len(value))
            else f"${piece}"
        )

    def _run(self, words: list[str], command: Command) -> None:
        if not words:
            return
        program, arguments = _program_name(words[0]), words[1:]
        if program not in _ONLY_HANDLE_TEXT:
            source = command.piped_from or Command()
            texts = (*arguments, *source.words, command.input, source.input)
            self.sends_chat_command |= any(chat_command(text) for text in texts if "@" in text)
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
            self._note_removal(program, arguments)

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

    def _note_removal(self, program: str, arguments: list[str]) -> None:
        if removal := removal_of(program, arguments, self._directory, after_a_stash=self._has_stashed):
            self.removals.append(removal)
        elif program == "git" and "stash" in arguments:
            self._has_stashed |= not {"list", "show", "pop", "apply"} & set(arguments)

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
    if program in ("sed", "perl") and any(word.startswith(("-i", "-pi", "--in-place")) for word in arguments):
        return files
    if program == "sqlite3":
        statements = " ".join([*files[1:], command.input]).lower()
        return files[:1] if any(verb in statements for verb in _SQL_WRITES) else []
    return []
