"""Read what a class's fields mean from their descriptions, comments and defaults."""

import inspect
import json
import re

from pydantic import BaseModel

_FIELD = re.compile(r"^((?:    # .*\n)*)    (\w+)(?::| =).*?(?:  # (.*))?$", re.MULTILINE)


def comments(kind: type) -> dict[str, str]:
    """Return the comment above or beside each field."""
    return {
        name: " ".join([*(line.removeprefix("    # ") for line in above.splitlines()), beside]).strip()
        for above, name, beside in _FIELD.findall(inspect.getsource(kind))
    }


def meanings(model: type[BaseModel]) -> dict[str, str]:
    written = comments(model)
    found = {}
    for name, field in model.model_fields.items():
        has_default = isinstance(field.default, str | int | float) and field.default != ""
        shown = field.default if isinstance(field.default, str) else has_default and json.dumps(field.default)
        default = f" Default: `{shown}`." if has_default else ""
        found[name] = f"{field.description or written.get(name, '')}{default}".strip()
    return found
