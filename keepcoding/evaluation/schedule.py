"""The order of the runs: shuffled by a seed, with each arm going first equally often."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from keepcoding.evaluation.config import ARMS, ArmName


class Pair(NamedTuple):
    task_id: str
    repetition: int
    order: tuple[ArmName, ...]


def schedule(categories: Mapping[str, str], repetitions: int, seed: int) -> list[Pair]:
    """Order the pairs of runs. `categories` maps each task's id to its category.

    Every task runs once before any runs twice, so an interrupted evaluation still covers the corpus. The arm that
    goes first alternates along the tasks of a category, and along the repetitions of a task.
    """

    def draw(*labels: object) -> bytes:
        # Unlike `random.shuffle`, a hash gives the same order on every version of Python.
        return hashlib.sha256(repr((seed, *labels)).encode()).digest()

    ranked = sorted(categories, key=lambda task: (categories[task], draw(task)))
    rank = {task: place + draw("first")[0] for place, task in enumerate(ranked)}
    return [
        Pair(task, repetition, ARMS if (rank[task] + repetition) % 2 else ARMS[::-1])
        for repetition in range(1, repetitions + 1)
        for task in sorted(categories, key=lambda task: draw(task, repetition))
    ]
