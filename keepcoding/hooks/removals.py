"""Read from a command's arguments what it would discard: `rm`, `git clean`, `git reset --hard` and the like."""

import os

from keepcoding.hooks.events import valid_path
from keepcoding.system.quick_git import git_output

EDITS, UNTRACKED, IGNORED = "edits", "untracked", "ignored"
_EVERYTHING = (EDITS, UNTRACKED, IGNORED)
_DELETING_PROGRAMS = ("rm", "unlink", "shred", "rimraf", "remove-item", "del", "rd")
_GIT_OPTIONS_WITH_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_OPTIONS_WITH_VALUES = ("-e", "--exclude", "-s", "--source", "-b", "-B", "-c", "-C", "-m", "--message")


class Removal:
    """What one command discards. By default that is each changed file of these `kinds` in the work tree."""

    def __init__(self, command: str, directory: str, *kinds: str) -> None:
        self.command = command
        self.directory = directory
        self.kinds = kinds
        self.named: list[str] = []  # the absolute paths in its arguments
        self.pathspecs: list[str] = []  # if there are any, only what they match is discarded
        self.deleted: list[str] | None = None  # absolute paths or globs, for a command that is not Git's
        self.clean_options: list[str] | None = None
        self.stashes: list[str] = []  # `*` is all of them
        self.branches: list[str] = []
        self.reset_to = ""
        self.worktree = ""

    def limited_to(self, pathspecs: list[str]) -> "Removal":
        self.pathspecs, self.named = pathspecs, [_absolute(self.directory, each) for each in pathspecs]
        return self

    def targets(self) -> list[str] | None:
        """Return the absolute paths that the command deletes, or None if it goes by pathspecs."""
        if self.clean_options is not None:
            # Only known options are passed on, so that nothing can undo the dry run.
            listing = git_output(self.directory, "clean", "-n", *self.clean_options, "--", *self.pathspecs)
            lines = [line for line in (listing or "").splitlines() if line.startswith("Would remove ")]
            return [
                _absolute(self.directory, _unquoted(line.removeprefix("Would remove "))) for line in lines
            ]
        if self.deleted is None:
            return None
        return [path for each in self.deleted for path in _expanded(each)]


class _Arguments:
    def __init__(self, words: list[str]) -> None:
        self.options: list[str] = []  # `-fdx` gives `-f`, `-d` and `-x`
        self.values: list[str] = []  # of the options that take one
        self.operands: list[str] = []
        end = words.index("--") if "--" in words else len(words)
        self.paths = words[end + 1 :]
        remaining = iter(words[:end])
        for word in remaining:
            if word.startswith("--"):
                name, equals, value = word.partition("=")
                self.options.append(name)
                if equals or name in _OPTIONS_WITH_VALUES:
                    self.values.append(value if equals else next(remaining, ""))
            elif word.startswith("-") and word != "-":
                for index, letter in enumerate(word[1:], 2):
                    self.options.append(f"-{letter}")
                    if f"-{letter}" in _OPTIONS_WITH_VALUES:
                        self.values.append(word[index:] or next(remaining, ""))
                        break
            else:
                self.operands.append(word)

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)


def removal_of(program: str, words: list[str], directory: str, *, after_a_stash: bool) -> Removal | None:
    """Return None for a command that discards nothing. `after_a_stash` says that the script has stashed."""
    words = [valid_path(word) for word in words]
    if program in _DELETING_PROGRAMS:
        return _deletion(program, [word for word in words if word and not word.startswith("-")], directory)
    if (
        program == "find"
        and words[-1:] == ["-delete"]
        and not {"-name", "-iname", "-path", "-empty"} & {*words}
    ):
        starts = words[: next(index for index, word in enumerate(words) if word.startswith("-"))]
        return _deletion("find -delete", starts or ["."], directory)
    if program != "git":
        return None
    while words and words[0].startswith("-"):
        if words[0] == "-C" and words[1:]:
            directory = os.path.join(directory, os.path.expanduser(words[1]))
        words = words[2 if words[0] in _GIT_OPTIONS_WITH_VALUES else 1 :]
    arguments = _Arguments(words[1:])
    if not words or arguments.has("-n", "--dry-run", "-h", "--help"):
        return None
    if words[0] == "stash":
        return _stash_removal(arguments, directory, after_a_stash)
    return _git_removal(words[0], arguments, directory)


def _deletion(command: str, paths: list[str], directory: str) -> Removal:
    removal = Removal(command, directory, *_EVERYTHING)
    removal.deleted = removal.named = [_absolute(directory, path) for path in paths]
    return removal


def _git_removal(verb: str, arguments: _Arguments, directory: str) -> Removal | None:
    removal, operands = Removal(f"git {verb}", directory, EDITS), arguments.operands
    paths, is_forced = [*operands, *arguments.paths], arguments.has("-f", "--force")
    if verb == "clean":
        removal.kinds = (UNTRACKED, IGNORED)
        flags = [each for each in arguments.options if each in ("-f", "--force", "-d", "-x", "-X")]
        removal.clean_options = [*flags, *(f"--exclude={each}" for each in arguments.values)]
        return removal.limited_to(paths)
    if verb == "reset" and arguments.has("--hard"):
        removal.reset_to = "".join(operands[:1])
        return removal
    if verb == "restore" and (arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged")):
        return removal.limited_to(paths)
    if verb == "checkout":
        # A branch's name matches no changed file, so it need not be told apart from a path.
        if arguments.paths or (operands and not is_forced) or operands[1:]:
            return removal.limited_to(arguments.paths or operands)
        is_a_path = operands and os.path.lexists(os.path.join(directory, operands[0]))
        return removal.limited_to(operands if is_a_path else []) if is_forced else None
    if verb in ("rm", "checkout-index") and is_forced and not arguments.has("--cached"):
        return removal.limited_to(paths)
    if verb == "switch" and (is_forced or arguments.has("--discard-changes")):
        return removal
    if verb == "read-tree" and arguments.has("--reset") and arguments.has("-u"):
        return removal
    if verb == "worktree" and operands[:1] == ["remove"] and operands[1:] and is_forced:
        removal.kinds, removal.worktree = (), _absolute(directory, operands[1])
        return removal
    if verb == "branch" and (arguments.has("-D") or (is_forced and arguments.has("-d", "--delete"))):
        removal.kinds, removal.branches = (), operands
        return removal
    return None


def _stash_removal(arguments: _Arguments, directory: str, after_a_stash: bool) -> Removal | None:
    action, *names = arguments.operands or [""]
    if action not in ("drop", "clear"):
        return None
    # A stash that the same script makes does not exist yet, and it will hold the work tree's edits.
    removal = Removal(f"git stash {action}", directory, *([EDITS, UNTRACKED] if after_a_stash else []))
    if action == "clear":
        removal.stashes = ["*"]
    elif names or not after_a_stash:
        removal.stashes = [f"stash@{{{name}}}" if name.isdigit() else name for name in names or ["0"]]
    return removal


def _absolute(directory: str, path: str) -> str:
    """Resolve the folder but not the last part, since deleting a link leaves its target alone."""
    folder, name = os.path.split(os.path.join(directory, os.path.expanduser(path)))
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))


def _expanded(path: str) -> list[str]:
    if os.path.lexists(path):
        return [path]
    if not any(wildcard in path for wildcard in "*?["):
        return []
    import glob

    return glob.glob(path)


def _unquoted(path: str) -> str:
    """Undo the quoting that Git gives to a name with special characters."""
    if not path.startswith('"'):
        return path
    return os.fsdecode(os.fsencode(path[1:-1]).decode("unicode_escape").encode("latin-1"))
