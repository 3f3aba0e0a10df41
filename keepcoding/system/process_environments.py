"""Read the environment variables that the processes above this one were started with."""

import os
import sys
from collections.abc import Iterator

_MAX_ANCESTORS = 64


def ancestor_environments() -> Iterator[dict[str, str]]:
    """Yield one for each ancestor that the system lets us read, nearest first. Windows gives none."""
    process = os.getppid()
    for _ in range(_MAX_ANCESTORS):
        try:
            process, entries = _read_on_macos(process) if sys.platform == "darwin" else _read_proc(process)
        except (OSError, ValueError):
            return
        pairs = (os.fsdecode(entry).partition("=") for entry in entries)
        yield {name: value for name, equals, value in pairs if name and equals}


def _read_proc(process: int) -> tuple[int, list[bytes]]:
    """Return the id of a process's parent, and its NAME=value entries."""
    with open(f"/proc/{process}/stat", "rb") as status, open(f"/proc/{process}/environ", "rb") as environment:
        return int(status.read().rpartition(b")")[2].split()[1]), environment.read().split(b"\0")


def _read_on_macos(process: int) -> tuple[int, list[bytes]]:
    import ctypes
    import subprocess

    buffer = ctypes.create_string_buffer(1024 * 1024)
    size = ctypes.c_size_t(len(buffer))
    name = (ctypes.c_int * 3)(1, 49, process)  # CTL_KERN, KERN_PROCARGS2
    if ctypes.CDLL(None).sysctl(name, 3, buffer, ctypes.byref(size), None, ctypes.c_size_t(0)):
        raise OSError("the process cannot be read")
    parent = subprocess.run(["/bin/ps", "-o", "ppid=", "-p", str(process)], capture_output=True).stdout
    return int(parent), macos_entries(buffer.raw[: size.value])


def macos_entries(data: bytes) -> list[bytes]:
    """Parse the kernel's record: the argument count, the program's path, padding, the arguments and the variables."""
    words = data[4:].partition(b"\0")[2].lstrip(b"\0").split(b"\0")
    entries = [*words[int.from_bytes(data[:4], sys.byteorder) :], b""]
    return entries[: entries.index(b"")]
