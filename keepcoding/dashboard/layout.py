"""Lay a DAG out in layers from left to right, as coordinates for an SVG."""

import itertools
import statistics
from collections.abc import Sequence
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

from keepcoding.domain.text import one_line

WIDTH, HEIGHT = 184, 54
_COLUMN_GAP, _ROW_GAP, _MARGIN = 44, 14, 4
_MAX_PER_LAYER = 8

# A slot is a box, as (id, id), or the lane in which a box's edges cross a layer, as (id, layer).
Slot = tuple[str, str | int]


class Box(NamedTuple):
    id: str
    label: str
    caption: str
    status: str
    after: Sequence[str] = ()
    path: str | None = None  # of the page that it leads to


def picture(boxes: Sequence[Box]) -> dict[str, Any]:
    """Return the coordinates. Edges to boxes that are not given, and edges that others imply, are left out."""
    parents = _direct_parents(boxes)
    layer_of = _layers(parents)
    layers: list[dict[Slot, list[Slot]]] = [{} for _ in range(max(layer_of.values(), default=-1) + 1)]
    for box in boxes:
        layers[layer_of[box.id]][box.id, box.id] = []
    routes = []
    for name, sources in parents.items():
        for source in sources:
            passed = range(layer_of[source] + 1, layer_of[name])
            route: list[Slot] = [(source, source), *((source, layer) for layer in passed), (name, name)]
            for layer, (before, slot) in enumerate(itertools.pairwise(route), passed.start):
                layers[layer].setdefault(slot, []).append(before)
            routes.append(route)
    places, height = _place(layers)
    return {
        "width": max(len(layers) * (WIDTH + _COLUMN_GAP) - _COLUMN_GAP, 0) + 2 * _MARGIN,
        "height": height,
        "boxWidth": WIDTH,
        "boxHeight": HEIGHT,
        "boxes": [_drawn(box, *places[box.id, box.id]) for box in boxes],
        "edges": [_curve([places[slot] for slot in route]) for route in routes],
    }


def _direct_parents(boxes: Sequence[Box]) -> dict[str, list[str]]:
    """Return each box's parents, without the implied ones. Parents come before their children."""
    names = {box.id for box in boxes}
    given = {box.id: [name for name in dict.fromkeys(box.after) if name in names] for box in boxes}
    ancestors: dict[str, set[str]] = {}
    direct = {}
    for name in TopologicalSorter(given).static_order():
        implied = set().union(*(ancestors[parent] for parent in given[name]))
        direct[name] = [parent for parent in given[name] if parent not in implied]
        ancestors[name] = implied.union(given[name])
    return direct


def _layers(parents: dict[str, list[str]]) -> dict[str, int]:
    """Put each box in the first layer after its parents that has room."""
    layer_of: dict[str, int] = {}
    filled: dict[int, int] = {}
    for name, sources in parents.items():
        first = max((layer_of[source] + 1 for source in sources), default=0)
        layer = next(each for each in itertools.count(first) if filled.get(each, 0) < _MAX_PER_LAYER)
        layer_of[name], filled[layer] = layer, filled.get(layer, 0) + 1
    return layer_of


def _place(layers: list[dict[Slot, list[Slot]]]) -> tuple[dict[Slot, tuple[int, int]], int]:
    """Return the left middle point of each slot, and the height. Layers are sorted so that few edges cross."""

    def room(slot: Slot) -> int:
        return _ROW_GAP + (HEIGHT if slot[0] == slot[1] else 0)

    height = max((sum(map(room, layer)) for layer in layers), default=0)
    places: dict[Slot, tuple[int, int]] = {}
    for number, layer in enumerate(layers):
        pull = {
            slot: statistics.fmean([places[each][1] for each in before] or [height])
            for slot, before in layer.items()
        }
        top = (height - sum(map(room, layer))) // 2
        for slot in sorted(layer, key=pull.__getitem__):
            places[slot] = (_MARGIN + number * (WIDTH + _COLUMN_GAP), top + room(slot) // 2)
            top += room(slot)
    return places, height


def _drawn(box: Box, left: int, middle: int) -> dict[str, Any]:
    """The style sheet cuts the label to the box, since only a browser knows how wide a text is."""
    short = {"label": one_line(box.label, 80), "caption": one_line(box.caption, 80), "full": box.label}
    return {**box._asdict(), **short, "x": left, "y": middle - HEIGHT // 2}


def _curve(points: list[tuple[int, int]]) -> str:
    path = f"M{points[0][0]} {points[0][1]}"
    for (_, before), (left, middle) in itertools.pairwise(points):
        bend = left - _COLUMN_GAP // 2
        path += f"H{left - _COLUMN_GAP}C{bend} {before} {bend - 6} {middle} {left - 6} {middle}"
    return f"{path}H{points[-1][0]}"
