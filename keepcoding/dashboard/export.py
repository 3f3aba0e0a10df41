"""Write every linked page as a static file that opens without a server."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path

from keepcoding.dashboard import site
from keepcoding.dashboard.data_cache import DataCache
from keepcoding.dashboard.page_context import NotFoundError, PageContext, open_page
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.text import one_line
from keepcoding.git.known_secrets import secrets_of
from keepcoding.git.repository import Repository
from keepcoding.system.secrets.evidence_text import with_committable_prose

_MANIFEST = ".keep-coding-export"  # the names of the files written, one a line
_PLAIN_NAME = re.compile(r"[a-z0-9_-]{1,120}")
_FILE_MANAGERS_OWN = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.directory")


def export_to(repo: Repository, folder: Path, project_id: str | None = None) -> int:
    """Write the pages and return their number. It replaces an earlier export, and nothing else."""
    earlier = _earlier_export(folder)
    with open_page(DataCache(repo, project_id), {}, is_export=True) as context, secrets_of(repo.root):
        files = dict(_Crawl(context).files())
    files |= {name: (site.STATIC / name).read_text(encoding="utf-8") for name in site.STATIC_TYPES}
    folder.mkdir(parents=True, exist_ok=True)
    for file in earlier:
        file.unlink()
    for name, content in {_MANIFEST: "\n".join(files), **files}.items():
        (folder / name).write_text(content, encoding="utf-8")
    return sum(name.endswith(".html") for name in files)


def _earlier_export(folder: Path) -> list[Path]:
    if not folder.exists():
        return []
    manifest = folder / _MANIFEST
    ours = {_MANIFEST, *manifest.read_text(errors="replace").split()} if manifest.is_file() else set()
    hint = "Name a new or an empty folder."
    if not folder.is_dir():
        raise RefusedError("folder-not-empty", f"{folder} is a file.", hint)
    names = sorted(file.name for file in folder.iterdir() if not _FILE_MANAGERS_OWN.fullmatch(file.name))
    if others := [name for name in names if name not in ours]:
        message = f"{folder} holds something other than an earlier export: {one_line(', '.join(others))}."
        raise RefusedError("folder-not-empty", message, hint)
    return [folder / name for name in names]


class _Crawl:
    """Rendering a page calls `_url` for each of its links, which queues the linked pages."""

    def __init__(self, context: PageContext) -> None:
        self._context = context
        self._pending: list[tuple[str, str, dict[str, str]]] = []
        self._seen: set[str] = set()

    def files(self) -> Iterator[tuple[str, str]]:
        self._url("/")
        while self._pending:
            name, path, query = self._pending.pop()
            section, _, identifier = path[1:].partition("/")
            page = site.PAGES[f"/{section}/{{id}}" if identifier else path]
            self._context.parameters = {**query, "id": identifier}
            try:
                template, content = page.__name__, page(self._context)
            except NotFoundError as error:
                template, content = "problem", error.as_json()
            content = with_committable_prose(content, self._context.source.repo.root)
            frame = site.frame_of(self._context, self._url, f"{name}.json")
            yield f"{name}.html", site.render(template, content, frame)
            yield f"{name}.json", json.dumps({"sequence": self._context.sequence, **content})

    def _url(self, path: str, /, **query: object) -> str:
        if path.startswith("/static/"):
            return path.removeprefix("/static/")
        given = {key: str(value) for key, value in sorted(query.items()) if value}
        name = path[1:].replace("/", "-") or "index"
        name += "".join(f"_{key}-{value}" for key, value in given.items())
        if not _PLAIN_NAME.fullmatch(name):
            name = "page-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
        if name not in self._seen:
            self._seen.add(name)
            self._pending.append((name, path, given))
        return f"{name}.html"
