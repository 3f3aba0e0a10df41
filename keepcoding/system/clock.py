"""Read the time in the forms that the journal and the claim graph store."""

import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def timestamp(epoch_ms: int | None = None) -> str:
    """Return the time in UTC to the second, such as `2026-01-01T00:00:00Z`."""
    return time.strftime(
        "%Y-%m-%dT%H:%M:%SZ", time.gmtime((now_ms() if epoch_ms is None else epoch_ms) // 1000)
    )
