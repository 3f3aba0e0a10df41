"""Record OpenTelemetry spans and metrics. Nothing is imported or sent unless OTEL_* variables ask for it."""

import functools
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from keepcoding.system.installation import missing_extra

if TYPE_CHECKING:
    from keepcoding.system.telemetry_export import Exporters

Value = str | bool | int | float


class Span:
    """The attributes that the traced code adds as it runs. Never put a user's text here."""

    def __init__(self, attributes: dict[str, Value]) -> None:
        self.attributes = attributes
        self.outcome = "ok"

    def set(self, *, outcome: str | None = None, **attributes: Value) -> None:
        """`outcome` also labels the metrics, so it should have few distinct values."""
        self.attributes.update(attributes)
        self.outcome = outcome or self.outcome


@contextmanager
def span(name: str, carrier: Mapping[str, str] | None = None, /, **attributes: Value) -> Iterator[Span]:
    """Trace a block as `keep_coding.NAME`, and record its `.duration` and `.count` by outcome.

    `carrier` holds the HTTP headers of a caller whose trace this continues.
    """
    current = Span(attributes)
    exporters = _exporters() if requested_signals() else None
    if exporters is None:
        yield current
        return
    name = f"keep_coding.{name}"
    started = time.perf_counter()
    with exporters.start(name, carrier) as traced:
        try:
            yield current
        except BaseException as error:
            # An error's message may quote a user's text, so only its kind is sent.
            current.set(outcome="error", **{"error.type": str(getattr(error, "code", type(error).__name__))})
            raise
        finally:
            exporters.finish(traced, name, time.perf_counter() - started, current.outcome, current.attributes)


def requested_signals() -> dict[str, list[str]]:
    """Return the exporters that the environment names for TRACES and METRICS. An endpoint implies `otlp`."""
    if os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return {}
    requested = {}
    for signal in ("TRACES", "METRICS"):
        endpoint = os.environ.get(f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT") or os.environ.get(
            "OTEL_EXPORTER_OTLP_ENDPOINT"
        )
        named = os.environ.get(f"OTEL_{signal}_EXPORTER") or ("otlp" if endpoint else "none")
        if exporters := [name for name in named.lower().replace(",", " ").split() if name != "none"]:
            requested[signal] = exporters
    return requested


@functools.cache
def _exporters() -> "Exporters | None":
    """Start the exporters. A failure is reported once, and never stops the work."""
    try:
        from keepcoding.system.telemetry_export import Exporters

        return Exporters(requested_signals())
    except ImportError:
        error = missing_extra("telemetry", "Exporting to OpenTelemetry")
        print(f"Warning: {error.message} {error.hint}", file=sys.stderr)
    except ValueError as error:
        print(f"Warning: telemetry is off. {error}", file=sys.stderr)
    return None
