"""A target is a function of bytes that raises where a parser breaks one of its promises."""

import importlib
import pkgutil
import tarfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from keepcoding.domain.errors import KeepCodingError

CHECKOUT = Path(__file__).resolve().parents[2]
SEPARATOR = "\x1e"  # between the parts of an input that has several

Check = Callable[[bytes], None]


@dataclass(frozen=True)
class Target:
    check: Check
    seeds: Sequence[bytes]  # each is accepted, so that the search starts among inputs that reach the checks

    def run(self, data: bytes) -> None:
        """A refusal in our own words is a right answer to bad input."""
        with suppress(KeepCodingError):
            self.check(data)


_TARGETS: dict[str, Target] = {}


def target(*seeds: str | bytes) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        encoded = [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
        _TARGETS[check.__name__] = Target(check, encoded)
        return check

    return register


def all_targets() -> dict[str, Target]:
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("targets"))]):
        importlib.import_module(f"scripts.fuzzing.targets.{module.name}")
    return _TARGETS


def load(path: str) -> Target:
    """By `MODULE.NAME`, with no other module: instrumenting them all would take longer than a search."""
    module, _, name = path.rpartition(".")
    importlib.import_module(module)
    return _TARGETS[name]


def joined(*parts: str) -> str:
    return SEPARATOR.join(parts)


def parts_of(data: bytes, count: int) -> list[str]:
    parts = data.decode(errors="replace").split(SEPARATOR, count - 1)
    return parts + [""] * (count - len(parts))


def last_release() -> Path:
    """Its archive of stored formats."""
    return max((CHECKOUT / "tests" / "release" / "formats").glob("*.tar.xz"))


def released(pattern: str) -> dict[str, bytes]:
    """Return the real files that the releases stored, by their paths."""
    found = {}
    for release in sorted(last_release().parent.glob("*[0-9].tar.xz")):
        with tarfile.open(release) as archive:
            files = {each.name: archive.extractfile(each) for each in archive if fnmatch(each.name, pattern)}
            found |= {name: file.read() for name, file in sorted(files.items()) if file}
    return found
