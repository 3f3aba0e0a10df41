"""The keys of the dashboard's JSON. Its pages have no schema, so they are drawn from the recorded projects."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from starlette.testclient import TestClient

from keepcoding.dashboard import http, site
from keepcoding.dashboard.data_cache import DataCache
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, all_operations
from scripts.release.formats import archives

# The keys of an event's `data` depend on its type, and those of `byStatus` are statuses.
_OPAQUE = ("data", "byStatus")
_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", list: "array", dict: "object"}


def by_route() -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("KEEP_CODING_", "GIT_"))
    }
    with mock.patch.dict(os.environ, {**plain, "KEEP_CODING_MEMORY_EMBEDDER": "none"}, clear=True):
        for archive in (archives.of_every_release(rare=False)[0], archives.of_every_release(rare=True)[0]):
            with tempfile.TemporaryDirectory() as folder:
                for route, reply in _replies(archives.unpack(archive, Path(folder))):
                    found[route] |= set(keys_in(reply))
    return found


def keys_in(value: Any, path: str = "") -> Iterator[str]:
    """Such as `phases[].id: string`."""
    if path:
        yield path if value is None else f"{path}: {_TYPES[type(value)]}"
    if isinstance(value, list):
        yield from (key for each in value for key in keys_in(each, f"{path}[]"))
    elif isinstance(value, dict) and not path.endswith(_OPAQUE):
        yield from (
            key for name, each in value.items() for key in keys_in(each, f"{path}.{name}".lstrip("."))
        )


def _replies(root: Path) -> Iterator[tuple[str, Any]]:
    all_operations()["log"](Call(root))  # the dashboard only reads, so this migrates the journal
    source = DataCache(Repository.at(root))
    with TestClient(http._app(source), headers={"Accept": "application/json"}) as client:
        project = all_operations()["status"](Call(root)).as_json()
        source.audit(project["projectId"], source.repo.head(), wait_seconds=None)
        events, claims = client.get("/timeline").json()["events"], client.get("/knowledge").json()["claims"]
        endings = {
            "/phases/{id}": [each["id"] for each in project["phases"]],
            "/requirements/{id}": ["1"],
            "/attempts/{id}": [each["attempt"] for each in events if each["attempt"]],
            "/claims/{id}": [each["id"] for each in claims],
            "/runs/{id}": [each["producedBy"] for each in claims],
            "/impact": ["", "?target=shop/cart.py", "?target=nothing.py"],
            "/knowledge": ["", "?q=alice+cart"],
        }
        for route in (*site.PAGES, "/live.json"):
            for ending in endings.get(route, [""]):
                yield route, client.get(route.removesuffix("{id}") + ending).raise_for_status().json()
