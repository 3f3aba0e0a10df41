"""Give each run fresh Python bytecode, without compiling a large project again for every run.

Python trusts bytecode by the source's size and second, so a quick edit can go unseen. We trust it only while the
source is the very same file, untouched since before it was compiled.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MIN_SOURCE_BYTES = 4000  # A smaller file compiles as quickly as it is looked up.
_KEPT_SECONDS = 14 * 24 * 3600
_CLOCK_STEP_NS = 10**9  # Some file systems count whole seconds.
# What pytest and type checkers rewrite has a longer name, and depends on their settings.
_PLAIN = re.compile(r"\.(cpython-|pypy)\d+\.pyc$")


@contextmanager
def fresh_bytecode(cache: Path, tree: Path, owner: str, edited: Collection[str] | None) -> Iterator[None]:
    """Within this block, `cache` has no bytecode of `tree` except that of files which are not among the `edited`.

    Runs with the same `owner` share that. If `edited` is None, any file may be edited.
    """
    mirror = cache / tree.relative_to(tree.anchor)
    store = cache.with_name(f"kept-{cache.name}") / hashlib.sha256(os.fsencode(owner)).hexdigest()[:16]
    started_ns = time.time_ns()
    _forget(mirror)
    try:
        if edited is not None:
            _restore(store, mirror, tree, set(edited))
        yield
        if edited is not None:
            _keep(mirror, store, tree, set(edited), min(started_ns, time.time_ns() - _CLOCK_STEP_NS))
    finally:
        _forget(mirror)


def _restore(store: Path, mirror: Path, tree: Path, edited: Collection[str]) -> None:
    for name, source in _compiled(store, tree, edited):
        with suppress(OSError):
            if source and os.stat(f"{store}/{name}").st_mtime_ns == _stamp(source):
                _link(f"{store}/{name}", f"{mirror}/{name}")
            else:
                os.unlink(f"{store}/{name}")


def _keep(mirror: Path, store: Path, tree: Path, edited: Collection[str], before_ns: int) -> None:
    is_new = not store.exists()
    for name, source in _compiled(mirror, tree, edited):
        if source and source.st_size >= _MIN_SOURCE_BYTES and source.st_ctime_ns < before_ns:
            with suppress(OSError):  # It is there already, if it was restored.
                _link(f"{mirror}/{name}", f"{store}/{name}")
                os.utime(f"{store}/{name}", ns=(before_ns, _stamp(source)))
    with suppress(OSError):
        os.utime(store)
        for other in store.parent.iterdir() if is_new else ():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other)


def _stamp(source: os.stat_result) -> int:
    """Return a made-up time for kept bytecode. A write to either file makes it differ from the real one."""
    return hash((source.st_ino, source.st_ctime_ns, source.st_mtime_ns, source.st_size)) % 10**15 * 1000


def _compiled(root: Path, tree: Path, edited: Collection[str]) -> Iterator[tuple[str, os.stat_result | None]]:
    """Yield each file of plain bytecode with the status of its source, or with None if that is edited or gone."""
    for folder, _, files in _walk(root):
        prefix = f"{folder}/".removeprefix(f"{root}{os.sep}").removeprefix(f"{root}/").replace(os.sep, "/")
        for name in filter(_PLAIN.search, files):
            source = prefix + _PLAIN.sub(".py", name)
            try:
                yield prefix + name, None if source in edited else os.stat(f"{tree}/{source}")
            except OSError:
                yield prefix + name, None


def _link(original: str, link: str) -> None:
    try:
        os.link(original, link)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.link(original, link)


def _forget(mirror: Path) -> None:
    for folder, subfolders, files in _walk(mirror):
        for name in files:
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, name))
        if not subfolders:
            with suppress(OSError):
                os.removedirs(folder)


def _walk(root: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """The bytecode of installed packages is left alone: compiling that would take longer than most test runs."""
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [name for name in subfolders if name != "site-packages"]
        yield folder, subfolders, files
