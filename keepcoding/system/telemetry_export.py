"""Set up the OpenTelemetry SDK for `telemetry.span`. The SDK reads the other OTEL_* variables itself."""

import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager

from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

from keepcoding import __version__

_BUCKET_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
# A command exports as it exits, so a collector that is down must not hold it for long.
_DEFAULT_TIMEOUT_SECONDS = 2


class Exporters:
    """This uses its own providers, so that a program that embeds Keep Coding keeps its global ones."""

    def __init__(self, signals: Mapping[str, list[str]]) -> None:
        if unknown := {name for names in signals.values() for name in names} - {"otlp", "console"}:
            raise ValueError(f"The exporters are otlp, console and none, not {', '.join(sorted(unknown))}.")
        named = "OTEL_SERVICE_NAME" in os.environ or "service.name" in os.environ.get(
            "OTEL_RESOURCE_ATTRIBUTES", ""
        )
        resource = Resource.create({} if named else {"service.name": "keep-coding"})
        # Standard output carries JSON replies and MCP, so the console exporters write to standard error.
        traces = TracerProvider(resource=resource)
        for name in signals.get("TRACES", ()):
            exporter = (
                OTLPSpanExporter(timeout=_timeout("TRACES"))
                if name == "otlp"
                else ConsoleSpanExporter(out=sys.stderr)
            )
            traces.add_span_processor(BatchSpanProcessor(exporter))
        readers = [
            PeriodicExportingMetricReader(
                OTLPMetricExporter(timeout=_timeout("METRICS"))
                if name == "otlp"
                else ConsoleMetricExporter(out=sys.stderr)
            )
            for name in signals.get("METRICS", ())
        ]
        self._tracer = traces.get_tracer("keepcoding", __version__)
        self._meter = MeterProvider(readers, resource).get_meter("keepcoding", __version__)

    def start(self, name: str, carrier: Mapping[str, str] | None) -> AbstractContextManager[trace.Span]:
        return self._tracer.start_as_current_span(
            name,
            context=propagate.extract(carrier) if carrier else None,
            kind=trace.SpanKind.INTERNAL if carrier is None else trace.SpanKind.SERVER,
            record_exception=False,
            set_status_on_exception=False,
        )

    def finish(
        self,
        span: trace.Span,
        name: str,
        seconds: float,
        outcome: str,
        attributes: Mapping[str, str | bool | int | float],
    ) -> None:
        span.set_attributes({**attributes, "outcome": outcome})
        if outcome == "error":
            span.set_status(trace.StatusCode.ERROR)
        # The meter hands back the same instrument for the same name.
        duration = self._meter.create_histogram(
            f"{name}.duration", "s", explicit_bucket_boundaries_advisory=_BUCKET_SECONDS
        )
        duration.record(seconds, {"outcome": outcome})
        self._meter.create_counter(f"{name}.count").add(1, {"outcome": outcome})


def _timeout(signal: str) -> float | None:
    """Return None if the user set a timeout, so that the SDK reads their variable."""
    chosen = {"OTEL_EXPORTER_OTLP_TIMEOUT", f"OTEL_EXPORTER_OTLP_{signal}_TIMEOUT"} & os.environ.keys()
    return None if chosen else _DEFAULT_TIMEOUT_SECONDS
