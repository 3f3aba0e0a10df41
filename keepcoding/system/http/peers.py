"""Tell whether the other end of a local TCP connection belongs to the user who runs this process."""

import ipaddress
import os
import struct
import subprocess
import sys
from pathlib import Path

Address = tuple[str, int]


def is_same_user(client: Address, server: Address) -> bool:
    """Return False also where the system cannot tell, as on Windows."""
    if sys.platform == "win32":
        return False
    try:
        return (_listed_in_proc if sys.platform == "linux" else _listed_by_lsof)(client, server)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return False


def _listed_in_proc(client: Address, server: Address) -> bool:
    version = ipaddress.ip_address(client[0]).version
    # An IPv6 socket may connect to an IPv4 address, and is then listed under the mapped address.
    tables = {"tcp": "", "tcp6": "::ffff:"} if version == 4 else {"tcp6": ""}
    for table, prefix in tables.items():
        ends = " ".join(_in_hex(prefix + host, port) for host, port in (client, server))
        _, found, rest = Path("/proc/net", table).read_text().partition(f": {ends} ")
        if found:
            *_, user, _, inode = rest.split(maxsplit=7)[:7]
            return int(user) == os.geteuid() and inode != "0"  # a closed socket is listed as root's
    return False


def _in_hex(host: str, port: int) -> str:
    words = struct.iter_unpack("=I", ipaddress.ip_address(host).packed)
    return "".join(f"{word:08X}" for (word,) in words) + f":{port:04X}"


def _listed_by_lsof(client: Address, server: Address) -> bool:
    ends = [f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host, port in (client, server)]
    command = ["lsof", "-nP", "-Fn", "-a", f"-u{os.geteuid()}", f"-iTCP:{client[1]}"]
    listing = subprocess.run(command, capture_output=True, text=True, timeout=10).stdout
    return f"n{ends[0]}->{ends[1]}" in listing.splitlines()
