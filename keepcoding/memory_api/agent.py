"""The Python API. `Memory` and its methods are public; everything else in the package may change."""

import asyncio
import functools
import inspect
import os
import uuid
import warnings
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, TypeVar, cast

from keepcoding.domain.errors import KeepCodingError
from keepcoding.git.repository import Repository
from keepcoding.memory.context import MAX_CHARACTERS, block
from keepcoding.memory.inputs import (
    MAX_CONTENT_CHARACTERS,
    MAX_QUERY_CHARACTERS,
    NewEpisode,
    NodeQuery,
    SearchQuery,
)
from keepcoding.memory.results import Hit, NodeState, Remembered
from keepcoding.workflow.knowledge.search import KnowledgeBase

__all__ = ["Memory"]

Time = datetime | str | None
Turn = TypeVar("Turn", bound=Callable[..., Any])


class Memory:
    """The memory of the repository that holds `directory`, configured by the environment.

    It is safe to share between threads. Failures are `KeepCodingError`s, with `code`, `message` and `hint`.
    """

    def __init__(self, directory: str | os.PathLike[str] = ".") -> None:
        self._knowledge = KnowledgeBase(Repository.at(directory))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._knowledge.memory.close()

    def remember(
        self,
        content: str,
        *,
        facts: Sequence[Mapping[str, Any]] | None = None,
        timestamp: Time = None,
        source_type: str = "DOCUMENT",
        thread: str | None = None,
    ) -> Remembered:
        """Store an episode. `facts` have the same keys as over HTTP."""
        given = {"facts": facts, "timestamp": timestamp, "sourceType": source_type, "thread": thread}
        return self._knowledge.memory.remember(NewEpisode.parse({"content": content, **given}, "episode"))

    def recall(self, query: str, *, k: int = 10, at: Time = None, known_at: Time = None) -> list[Hit]:
        """Return the hits, best first."""
        question = SearchQuery.parse({"query": query, "k": k, "at": at, "knownAt": known_at}, "question")
        return self._knowledge.search(question).hits

    def state(self, node: str, *, at: Time = None, known_at: Time = None) -> NodeState:
        """Return a node, found by its id or its name, with the facts about it."""
        question = NodeQuery.parse({"node": node, "at": at, "knownAt": known_at}, "question")
        return self._knowledge.memory.state(question)

    def context(
        self, query: str, *, k: int = 10, at: Time = None, most_characters: int = MAX_CHARACTERS
    ) -> str:
        """Return the hits as a block for a prompt, or "" if there are none."""
        return block(self.recall(query, k=k, at=at), most_characters)

    def with_memory(self, turn: Turn) -> Turn:
        """Wrap `turn(prompt, ...)`, plain or async: recall before it, and remember after it.

        The context block is put before the prompt. A failure of memory is a warning, and the turn goes on.
        """
        thread = uuid.uuid4().hex

        @functools.wraps(turn)
        def plain(prompt: str, *arguments: Any, **options: Any) -> Any:
            answer = turn(self._with_context(prompt), *arguments, **options)
            self._remember_turn(thread, prompt, answer)
            return answer

        @functools.wraps(turn)
        async def awaited(prompt: str, *arguments: Any, **options: Any) -> Any:
            answer = await turn(await asyncio.to_thread(self._with_context, prompt), *arguments, **options)
            await asyncio.to_thread(self._remember_turn, thread, prompt, answer)
            return answer

        return cast(Turn, awaited if inspect.iscoroutinefunction(turn) else plain)

    def _with_context(self, prompt: str) -> str:
        try:
            recalled = self.context(prompt[:MAX_QUERY_CHARACTERS]) if prompt.strip() else ""
        except KeepCodingError as error:
            warnings.warn(f"Nothing was recalled. {error.message}", RuntimeWarning, stacklevel=3)
            return prompt
        return f"{recalled}\n\n{prompt}" if recalled else prompt

    def _remember_turn(self, thread: str, prompt: str, answer: object) -> None:
        for speaker, words in (("User", prompt), ("Assistant", "" if answer is None else str(answer))):
            try:
                if words.strip():
                    content = f"{speaker}: {words}"[:MAX_CONTENT_CHARACTERS]
                    self.remember(content, source_type="CONVERSATION", thread=thread)
            except KeepCodingError as error:
                warnings.warn(f"{error.message} {error.hint}", RuntimeWarning, stacklevel=3)
