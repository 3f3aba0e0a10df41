"""Run an operator's command that the user wrote in the chat, through the same operation as the command line."""

from pathlib import Path

from keepcoding.domain.errors import KeepCodingError, UsageError
from keepcoding.domain.text import one_line
from keepcoding.operations import operator
from keepcoding.operations.catalogue import Call, all_operations

_NOTE_FIELDS = ("note", "reason")
_NOTE_SEPARATORS = ("--note", "--reason", ":", "\n")


def run_command(directory: str, name: str, text: str) -> str:
    """Return a message that says what was done, or why nothing was."""
    call, operation = Call(Path(directory)), all_operations()[name.replace("-", "_")]
    try:
        operator.require_a_person(call)
        reply = operation(call, **_arguments(call, name, list(operation.input.model_fields), text))
    except KeepCodingError as error:
        return f"Keep Coding did not run `{name}`: {error.message[:1000]} {error.hint}"
    answered = "".join(
        f"\n- {each.id}: {one_line(each.prompt, 300)}" for each in getattr(reply, "answered", ())
    )
    return (
        f"Keep Coding ran the user's `{name}`, so do not run it yourself.{answered}\nNext: {reply.next_step}"
    )


def _arguments(call: Call, name: str, fields: list[str], text: str) -> dict[str, object]:
    """Read `[TARGET] [: NOTE]`. The target fills the operation's first field."""
    note_field = next((field for field in fields if field in _NOTE_FIELDS), None)
    target_field = next((field for field in fields[:1] if field != note_field), None)
    text = f":{text[1:]}" if text.startswith(",") else text
    found = [(text.index(each), each) for each in _NOTE_SEPARATORS if each in text and note_field]
    before, _, note = text.partition(min(found)[1]) if found else (text, "", "")
    words = [word.strip("`,") for word in before.rstrip(" .!").split() if word not in ("--yes", "please")]

    arguments: dict[str, object] = {}
    if target_field == "paths":
        arguments[target_field], words = before.split(), []
    elif target_field and words:
        if len(words) == 1 or words[0].isdigit() or operator.could_be_a_target(call, words[0]):
            arguments[target_field] = (
                int(words[0]) if target_field == "number" and words[0].isdecimal() else words[0]
            )
            note = text.partition(words[0])[2].strip("`, ") if words[1:] else note
        else:
            note = text
        words = []
    if words:
        usage = f"@keep coding {name}{': REASON' if note_field else ''}"
        raise UsageError("usage", "The prompt has more words than the command takes.", f"Write `{usage}`.")
    if note_field and (note := note.strip().lstrip("=").strip("\"'")):
        arguments[note_field] = note
    return arguments
