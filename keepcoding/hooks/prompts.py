"""Tell what a prompt means to the hooks: an operator's command, a request to stop, or a question."""

from keepcoding.hooks.activation import MARKERS

# The operator's commands that the chat accepts. `adopt`, `uninstall` and `policy` need a terminal.
CHAT_COMMANDS = (
    *("approve", "reject", "waive", "confirm", "leave-out"),
    *("unblock", "pause", "unpause", "abandon"),
)

_MAX_CHARACTERS_READ = 2000
_CLAUSE_ENDS = str.maketrans(
    dict.fromkeys(".,;:!?\n\u2013\u2014\u3001\u3002\uff01\uff0c", "|") | dict.fromkeys("'\u2019*_`\"@¡¿")
)
_FILLER = frozenset(
    """please ok okay no just now right here there for today tonight lets let us it that thats this a the moment
    minute second sec work working everything anything else more any further you can could should i we want need to
    said hey actually all immediately what youre are doing yet is will well thanks files code again on
    """.split()  # noqa: SIM905
)
_STOP = frozenset(
    (
        *("stop", "halt", "pause", "wait", "hold", "hold off", "hold up", "hang", "enough", "abort"),
        *("cancel", "quit", "leave", "take break", "call day", "stand down", "do nothing", "edits"),
        *("changes", "stop editing", "stop coding", "stop making changes", "stop changing"),
        *("keep coding stop", "stopp", "arrête", "arrete", "detente", "basta", "fermati", "pare"),
        *("стоп", "停", "停止", "止めて", "멈춰"),
    )
)
_GO_ON = frozenset(("continue", "go", "go ahead", "carry", "proceed", "resume", "keep going", "finish"))
_EDITS = frozenset(("change", "edit", "touch", "do", "modify", "write", "make changes", "make edits"))
_STOP_LATER = ("then stop", "and stop|", "stop after", "stop when", "stop once")


def chat_command(prompt: str) -> tuple[str, str] | None:
    """Return the command and the rest of a prompt such as `@keep coding approve`.

    The marker must come first, so that a quoted or pasted command does nothing.
    """
    text = prompt.lstrip()
    marker = next((each for each in MARKERS[:2] if text[: len(each)].lower() == each), None)
    rest = text[len(marker) :].lstrip(" \t:,") if marker else ""
    name = "".join(rest.split(None, 1)[:1]).rstrip(".,:!")
    return (name.lower(), rest[len(name) :].strip()) if name.lower() in CHAT_COMMANDS else None


def wants_no_work(prompt: str) -> bool:
    """Return whether a prompt tells the agent to stop or only asks a question, and does not say to continue."""
    clauses = _clauses(prompt)
    forbidden = {clause.removeprefix("dont ") for clause in clauses if clause.startswith("dont ")}
    if clauses & _GO_ON or "stop" in forbidden:
        return False
    return bool(clauses & _STOP or forbidden & (_GO_ON | _EDITS)) or prompt.endswith(("?", "\uff1f"))


def limits_the_turn(prompt: str) -> bool:
    """Return whether a prompt says to stop after some work, as in "fix the import, then stop"."""
    text = " ".join(_normalised(prompt).split()) + "|"
    return any(phrase in text for phrase in _STOP_LATER) and not ("dont stop" in text or "only stop" in text)


def _clauses(prompt: str) -> set[str]:
    text = _normalised(prompt).replace(" and ", "|").replace(" - ", "|").replace(" until ", "|until ")
    return {" ".join(word for word in each.split() if word not in _FILLER) for each in text.split("|")}


def _normalised(prompt: str) -> str:
    text = prompt[:_MAX_CHARACTERS_READ].lower().translate(_CLAUSE_ENDS)
    return text.replace("do not ", "dont ").replace("never ", "dont ")
