"""Remove what identifies the user or the machine from text that will be committed."""

import getpass
import os
import re
import socket
from contextlib import suppress

_ABSOLUTE_PATH = re.compile(
    r"""(?:(?<![\w.~/*}\]<])|(?<=file://))(?:/|[A-Z]:[\\/])[\w.@+-]+(?:[\\/]+[\w.@+=~-]+)+(?<!\.)"""
)
COMMAND_WORD = re.compile(r"""(?:[^\s'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+""", re.DOTALL)
# Replacing these would garble ordinary sentences, and they identify nobody.
_COMMON_NAMES = re.compile(
    r".{0,2}|admin|agent|api|app|build|builder|ci|claude|codespace|debian|default|deploy|dev|developer|docker|git|guest"
    r"|home|host|jenkins|linux|local|localhost|main|nobody|node|postgres|python|root|runner|sandbox|server|test|tester"
    r"|ubuntu|user|vscode|web|work|worker|workspace",
    re.IGNORECASE,
)


def anonymize(text: str, root: str | os.PathLike[str]) -> str:
    """Replace this machine's absolute paths, its host name and the user's login name.

    A path within the work tree `root` becomes relative. A route such as `/api/users` is no path, and stays.
    """
    text = _ABSOLUTE_PATH.sub(_hide_if_local, shorten_paths(text, root))
    for name, placeholder in _identifying_names():
        if name in text:
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", placeholder, text)
    return text


def shorten_paths(text: str, *roots: str | os.PathLike[str]) -> str:
    """Write each of `roots` as `.`, and the home folder as `~`."""
    short = {os.path.expanduser("~"): "~", **{os.fspath(root): "." for root in roots}}
    for folder in sorted(short, key=len, reverse=True):
        if len(folder) > 1 and folder in text:
            text = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w-]|\.\w)", short[folder], text)
    return text


def portable_command(command: str, root: str | os.PathLike[str]) -> str:
    """Shorten the paths in a command where that keeps its meaning: `~` works only at the start of a word."""

    def shorten(match: re.Match[str]) -> str:
        word, short = match[0], shorten_paths(match[0], root)
        is_quoted = re.search(r"""['"\\]""", word)
        return word if is_quoted or short == "~" or short[1:].count("~") > word.count("~") else short

    return COMMAND_WORD.sub(shorten, command)


def _hide_if_local(match: re.Match[str]) -> str:
    path = match[0]
    parts = re.split(r"[\\/]+", path)
    is_local = parts[0] or parts[1] in ("tmp", "Users") or os.path.lexists("/".join(parts[:3]))
    return f"[path]/{parts[-1]}" if is_local and len(parts) > 3 else "[path]" if is_local else path


def _identifying_names() -> list[tuple[str, str]]:
    """Return the names to replace, longest first, each with its placeholder."""
    hosts = [socket.gethostname(), os.environ.get("HOSTNAME", "")]
    names = dict.fromkeys([*hosts, *(host.partition(".")[0] for host in hosts)], "[host]")
    with suppress(KeyError, OSError):  # a container may run as a user that has no name
        names[getpass.getuser()] = "[user]"
    names[os.environ.get("USER", "")] = "[user]"
    distinctive = (each for each in names.items() if not _COMMON_NAMES.fullmatch(each[0]))
    return sorted(distinctive, key=lambda each: -len(each[0]))
