"""Change one value of a JSON input. Changes to single bytes mostly end at the syntax check."""

import json
import random
from typing import Any

from scripts.fuzzing.target import SEPARATOR

_ODD_VALUES: tuple[object, ...] = (
    *(None, True, False, 0, -1, 1.5, 1e-9, 2**63, 1e308, [], {}, [[]], [None], [{}], {"": None}),
    *(
        "",
        " ",
        "\0",
        "\n",
        "\ud800",
        "é",
        "..",
        "/",
        "*",
        "0001-01-01T00:00:00+23:59",
        "9999-12-31T23:59:59Z",
    ),
)


def with_another_value(data: bytes, chance: random.Random) -> bytes | None:
    """None where the part or the line that is picked is not JSON."""
    separator = chance.choice((SEPARATOR, "\n")).encode()
    parts = data.split(separator)
    number = chance.randrange(len(parts))
    try:
        holder = [json.loads(parts[number])]
        places = _places(holder)
    except (ValueError, RecursionError):
        return None
    (container, key), (other, other_key) = chance.choice(places), chance.choice(places)
    borrowed = json.loads(json.dumps(other[other_key]))
    action = chance.random()
    if action < 0.2 and container is not holder:
        del container[key]
    elif action < 0.3 and container is not holder and isinstance(container, list):
        container.append(borrowed)
    else:
        container[key] = borrowed if action < 0.5 else chance.choice(_ODD_VALUES)
    parts[number] = json.dumps(holder[0]).encode()
    return separator.join(parts)


def _places(value: Any) -> list[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in ((value, key), *_places(value[key]))]
