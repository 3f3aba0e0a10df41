"""Split a shell script into simple commands, well enough to tell what is run from what is only text."""

import re

_TOKEN = re.compile(
    r"""[ \t\r]+|\\\n|(?P<comment>\#[^\n]*)
    |(?P<redirect>\d*(?:<<<|<<-?|>>|>\||[<>]&?)(?!\()|&>>?)
    |(?P<separator>\|\||\|&?|[\n;&()])""",
    re.VERBOSE,
)
_PLAIN = re.compile(r"""[^ \t\r\n;&|()<>'"`\\$]+""")
_QUOTED_PLAIN = re.compile(r"""[^"`\\$]+""")
_SINGLE_QUOTED = re.compile(r"'([^']*)'?|\$'((?:[^'\\]|\\.)*+)'?", re.DOTALL)
_DEEPEST = 20


class Command:
    def __init__(self, piped_from: "Command | None" = None) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []  # files that it is redirected to
        self.input = ""  # a here-document or here-string
        self.piped_from = piped_from


def split(script: str) -> list[Command]:
    """Every command in order, those in substitutions included. A substitution's word is its own text."""
    reader = _Reader(script, [], 0)
    reader.read_until("")
    return [command for command in reader.commands if command.words or command.outputs]


class _Reader:
    def __init__(self, text: str, commands: list[Command], depth: int) -> None:
        self.commands = commands
        self._text = text
        self._place = 0
        self._depth = depth

    def read_until(self, closer: str) -> None:
        text, command, redirect, open_brackets = self._text, self._begin(), "", 0
        documents: list[tuple[Command, str, bool]] = []
        while self._place < len(text):
            if text[self._place] == closer and not (closer == ")" and open_brackets):
                self._place += 1
                return
            token = _TOKEN.match(text, self._place)
            if token is None:
                start, word = self._place, self._read_word(closer)
                if redirect in ("<<", "<<-"):
                    documents.append((command, word, text[start : self._place] == word))
                else:
                    _add_word(command, redirect, word)
                redirect = ""
                continue
            self._place = token.end()
            if token["redirect"]:
                redirect = token[0].lstrip("0123456789")
            elif separator := token["separator"]:
                open_brackets = max(open_brackets + (separator == "(") - (separator == ")"), 0)
                while separator == "\n" and documents:
                    self._read_document(*documents.pop(0))
                command, redirect = self._begin(command if separator in ("|", "|&") else None), ""

    def _begin(self, piped_from: Command | None = None) -> Command:
        self.commands.append(Command(piped_from))
        return self.commands[-1]

    def _read_word(self, closer: str) -> str:
        text, pieces = self._text, []
        while self._place < len(text) and (character := text[self._place]) != closer:
            if plain := _PLAIN.match(text, self._place):
                pieces.append(plain[0])
                self._place = plain.end()
            elif quoted := _SINGLE_QUOTED.match(text, self._place):
                pieces.append(quoted[1] or quoted[2] or "")
                self._place = quoted.end()
            elif character == '"':
                self._place += 1
                pieces.append(self._read_quoted('"'))
            elif character in "\\$`" or text.startswith(("<(", ">("), self._place):
                pieces.append(self._read_special(quoted=False))
            else:
                break
        return "".join(pieces)

    def _read_quoted(self, closer: str) -> str:
        text, pieces = self._text, []
        while self._place < len(text) and text[self._place] != closer:
            if plain := _QUOTED_PLAIN.match(text, self._place):
                pieces.append(plain[0])
                self._place = plain.end()
            else:
                pieces.append(self._read_special(quoted=True))
        self._place += 1
        return "".join(pieces)

    def _read_special(self, *, quoted: bool) -> str:
        """An escape, a substitution, or else one character as it is."""
        start = self._place
        pair = self._text[start : start + 2]
        if pair[0] == "\\":
            self._place += 2
            if pair == "\\\n":
                return ""
            return pair if quoted and pair[1:] not in '"\\$`' else pair[1:]
        opener = next((each for each in ("`", "$(", "<(", ">(") if pair.startswith(each)), "")
        self._place += len(opener) or 1
        if not opener or self._depth > _DEEPEST:
            return opener or pair[0]
        self._depth += 1
        self.read_until("`" if opener == "`" else ")")
        self._depth -= 1
        return self._text[start + len(opener) : self._place - 1]

    def _read_document(self, command: Command, delimiter: str, expands: bool) -> None:
        ending = re.compile(rf"^\t*{re.escape(delimiter)}\r?$", re.MULTILINE).search(self._text, self._place)
        end, after = ending.span() if ending else (len(self._text), len(self._text))
        command.input, self._place = self._text[self._place : end], after
        if expands:
            _Reader(command.input, self.commands, self._depth + 1)._read_quoted("")


def _add_word(command: Command, redirect: str, word: str) -> None:
    if not redirect:
        command.words.append(word)
    elif redirect == "<<<":
        command.input = word
    elif ">" in redirect:
        command.outputs.append(word)
