"""The `Operation` type, and the registry of all operations."""

import importlib
import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Generic, TypeVar, get_type_hints

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.model import Model
from keepcoding.git.known_secrets import secrets_of


class Caller(StrEnum):
    AGENT = "agent"  # anyone, through any entry point
    OPERATOR = "operator"  # the user, on the command line or in the chat


@dataclass(frozen=True)
class Call:
    """The context that an entry point passes to an operation. Operations neither print nor prompt."""

    directory: Path
    progress: Callable[[str], None] = lambda message: None
    cancelled: threading.Event = field(default_factory=threading.Event)
    # When set, the only command lines that this call may cause to run.
    allowed_commands: tuple[str, ...] | None = None

    def report(self, message: str) -> None:
        """Show progress, and raise if the caller has cancelled."""
        if self.cancelled.is_set():
            raise OperationalError("cancelled", "The call was cancelled.", "Run it again when you are ready.")
        self.progress(message)


class NoInput(Model):
    pass


class Reply(Model):
    """The base of every operation's output."""

    next_step: str = ""

    @property
    def exit_code(self) -> int:
        """Return non-zero if the reply itself reports a failure, such as a refused checkpoint."""
        return 0


Input = TypeVar("Input", bound=Model)
Output = TypeVar("Output", bound=Reply)


@dataclass(frozen=True)
class Operation(Generic[Input, Output]):
    name: str
    summary: str
    input: type[Input]
    output: type[Output]
    caller: Caller
    read_only: bool
    perform: Callable[[Call, Input], Output]

    def __call__(self, call: Call, **arguments: object) -> Output:
        return self.perform(call, self.input.parse(arguments, "input"))


def operation(
    *, caller: Caller = Caller.AGENT, read_only: bool = False
) -> Callable[[Callable[[Call, Input], Output]], Operation[Input, Output]]:
    """Declare `def name(call: Call, request: SomeInput) -> SomeReply`; the docstring is its summary."""

    def declare(perform: Callable[[Call, Input], Output]) -> Operation[Input, Output]:
        _, input_model, output_model = get_type_hints(perform).values()
        summary = inspect.getdoc(perform) or ""

        def knowing_secrets(call: Call, request: Input) -> Output:
            with secrets_of(call.directory):
                return perform(call, request)

        return Operation(
            perform.__name__, summary, input_model, output_model, caller, read_only, knowing_secrets
        )

    return declare


def all_operations() -> dict[str, Operation[Any, Any]]:
    """Return every operation in this package. This imports them all, so the command line avoids it."""
    import pkgutil

    found: dict[str, Operation[Any, Any]] = {}
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for value in vars(importlib.import_module(f"{__package__}.{module.name}")).values():
            if isinstance(value, Operation) and found.setdefault(value.name, value) is not value:
                raise TypeError(f"Two operations are named {value.name}")
    return dict(sorted(found.items()))
