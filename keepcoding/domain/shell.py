"""Split a shell script into simple commands, well enough to tell what is run from what is only text.

The hooks use this module, so it imports nothing, not even `re`.
"""

_REDIRECTS = ("<<<", "<<-", "<<", ">>", ">|", "<&", ">&", "<", ">")
_SEPARATORS = ("&&", "||", "|&", "|", "\n", ";", "&", "(", ")")
_ENDS_PLAIN_TEXT = frozenset(" \t\r\n;&|()<>'\"`\\$=")
_ENDS_QUOTED_TEXT = frozenset('"`\\$')
_MAX_DEPTH = 20


SHELLS = ("sh", "bash", "dash", "zsh")


class Command:
    def __init__(self, subshell: int = 0, *, is_substituted: bool = False) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []  # the files that it is redirected to
        self.input = ""  # a here-document or here-string
        self.piped_from: Command | None = None
        self.after = ""  # the operator in front of it, such as `&&`
        self.subshell = (
            subshell  # the same number for all commands in one pair of brackets, and 0 outside any
        )
        self.is_substituted = is_substituted  # it is part of another command's word, as in `echo $(date)`


def split(script: str) -> list[Command]:
    """Return every command in order, including those in substitutions. Nothing is expanded."""
    reader = _Reader(script, [], 0)
    reader.read_until("")
    return [command for command in reader.commands if command.words or command.outputs]


def program_name(word: str) -> str:
    """Return a program's plain name: `/usr/bin/python3.12` and `Python.exe` are both `python`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name
    return "python" if name.rstrip("0123456789.") in ("python", "pypy") or name == "py" else name


def is_assignment(word: str) -> bool:
    """Return whether a word has the form NAME=value."""
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier() and name.isascii()


class _Reader:
    def __init__(self, text: str, commands: list[Command], depth: int) -> None:
        self.commands = commands
        self._text = text
        self._position = 0
        self._depth = depth

    def read_until(self, closer: str) -> None:
        text, command, redirect = self._text, self._begin(0), ""
        brackets = [0]  # where each open bracket is
        documents: list[tuple[Command, str, bool]] = []
        while self._position < len(text):
            if text[self._position] == closer and not (closer == ")" and brackets[-1]):
                self._position += 1
                return
            if self._skip_blank():
                continue
            operator = self._read_redirect()
            separator = "" if operator else self._take(_SEPARATORS)
            if not (operator or separator):
                start, word = self._position, self._read_word(closer)
                if redirect in ("<<", "<<-"):
                    documents.append((command, word, text[start : self._position] == word))
                else:
                    _add_word(command, redirect, word)
                redirect = ""
                continue
            if operator:
                redirect = operator
            else:
                if separator == "(":
                    brackets.append(self._position)
                elif separator == ")" and brackets[-1]:
                    brackets.pop()
                while separator == "\n" and documents:
                    self._read_document(*documents.pop(0))
                command, redirect = self._begin_after(command, separator, brackets[-1]), ""

    def _take(self, choices: tuple[str, ...]) -> str:
        """Move past the first of these that comes next, and return it."""
        found = next((each for each in choices if self._text.startswith(each, self._position)), "")
        self._position += len(found)
        return found

    def _take_until(self, ends: frozenset[str]) -> str:
        text, start, end = self._text, self._position, self._position
        while end < len(text) and text[end] not in ends:
            end += 1
        self._position = end
        return text[start:end]

    def _skip_blank(self) -> bool:
        if self._text[self._position] == "#":
            return bool(self._take_until(frozenset("\n")))
        return bool(self._take((" ", "\t", "\r", "\\\n")))

    def _read_redirect(self) -> str:
        """Read an operator such as `2>>`, and return it without its number. `<(` begins a word instead."""
        text, start = self._text, self._position
        while text[self._position : self._position + 1].isdecimal():
            self._position += 1
        operator = self._take(_REDIRECTS if self._position > start else ("&>>", "&>", *_REDIRECTS))
        if operator and not (len(operator) == 1 and text.startswith("(", self._position)):
            return operator
        self._position = start
        return ""

    def _read_single_quoted(self) -> str:
        """Read `'…'`, or `$'…'`, in which a backslash escapes a quote."""
        ends = frozenset("'\\" if self._take(("$'", "'")) == "$'" else "'")
        pieces = [self._take_until(ends)]
        while self._text.startswith("\\", self._position):
            self._position += 2
            pieces += [self._text[self._position - 2 : self._position], self._take_until(ends)]
        self._position += 1
        return "".join(pieces)

    def _begin(self, subshell: int) -> Command:
        self.commands.append(Command(subshell, is_substituted=self._depth > 0))
        return self.commands[-1]

    def _begin_after(self, previous: Command, separator: str, subshell: int) -> Command:
        if separator == "\n" and not (previous.words or previous.outputs):
            return previous  # a line may end in an operator, and go on below
        command = self._begin(subshell)
        command.after = separator
        command.piped_from = previous if separator in ("|", "|&") else None
        return command

    def _read_word(self, closer: str) -> str:
        text, pieces = self._text, []
        while self._position < len(text) and (character := text[self._position]) != closer:
            if plain := self._take_until(_ENDS_PLAIN_TEXT):
                pieces.append(plain)
            elif text.startswith(("'", "$'"), self._position):
                pieces.append(self._read_single_quoted())
            elif character == '"':
                self._position += 1
                pieces.append(self._read_quoted('"'))
            elif character in "\\$`=" or text.startswith(("<(", ">("), self._position):
                pieces.append(self._read_special(quoted=False))
            else:
                break
        return "".join(pieces)

    def _read_quoted(self, closer: str) -> str:
        text, pieces = self._text, []
        while self._position < len(text) and text[self._position] != closer:
            pieces.append(self._take_until(_ENDS_QUOTED_TEXT) or self._read_special(quoted=True))
        self._position += 1
        return "".join(pieces)

    def _read_special(self, *, quoted: bool) -> str:
        """Read an escape, a substitution or an array, or else one character."""
        start = self._position
        pair = self._text[start : start + 2]
        if pair[0] == "\\":
            self._position += 2
            if pair == "\\\n":
                return ""
            return pair if quoted and pair[1:] not in '"\\$`' else pair[1:]
        opener = next((each for each in ("`", "$(", "<(", ">(", "=(") if pair.startswith(each)), "")
        self._position += len(opener) or 1
        if not opener or self._depth > _MAX_DEPTH:
            return opener or pair[0]
        self._depth += 1
        self.read_until("`" if opener == "`" else ")")
        self._depth -= 1
        return self._text[start : self._position]

    def _read_document(self, command: Command, delimiter: str, expands: bool) -> None:
        text, start, end = self._text, self._position, self._position
        while end < len(text):
            self._position = text.find("\n", end) % (len(text) + 1)  # the end, if there is no line break
            if text[end : self._position].lstrip("\t").removesuffix("\r") == delimiter:
                break
            end = self._position + 1
        command.input = text[start:end]
        if expands:
            _Reader(command.input, self.commands, self._depth + 1)._read_quoted("")


def _add_word(command: Command, redirect: str, word: str) -> None:
    if not redirect:
        command.words.append(word)
    elif redirect == "<<<":
        command.input = word
    elif ">" in redirect:
        command.outputs.append(word)
