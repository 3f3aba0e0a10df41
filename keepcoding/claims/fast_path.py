"""The busiest claim commands, in their plain forms, without Typer or pydantic."""


def answer(argv: list[str]) -> int | None:
    return None
