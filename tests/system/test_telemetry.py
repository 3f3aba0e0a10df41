import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from keepcoding.system.telemetry import requested_signals

TRACED = """
import sys
from keepcoding.domain.errors import RefusedError
from keepcoding.system.telemetry import span
with span("outer", phase="cart") as traced:
    traced.set(outcome="passed")
    try:
        with span("inner"):
            raise RefusedError("some-code", "private words", "")
    except RefusedError:
        pass
print("opentelemetry" in sys.modules)
"""


def run(prelude="", **variables):
    environment = {**os.environ, "NO_PROXY": "127.0.0.1", **variables}
    command = [sys.executable, "-c", prelude + TRACED]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_nothing_is_imported_unless_the_variables_ask():
    assert run(OTEL_SERVICE_NAME="only a name").stdout == "False\n"


def test_which_signals_are_asked_for(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://localhost:4318")
    monkeypatch.setenv("OTEL_METRICS_EXPORTER", "None")
    assert requested_signals() == {"TRACES": ["otlp"]}
    monkeypatch.setenv("OTEL_SDK_DISABLED", "TRUE")
    assert requested_signals() == {}


def test_spans_and_metrics_reach_a_collector_without_the_words_of_an_error():
    from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    received = {}

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            run(
                OTEL_EXPORTER_OTLP_ENDPOINT=f"http://127.0.0.1:{server.server_port}",
                OTEL_EXPORTER_OTLP_TIMEOUT="60",
            )
        finally:
            server.shutdown()

    inner, outer = (
        ExportTraceServiceRequest.FromString(received["/v1/traces"]).resource_spans[0].scope_spans[0].spans
    )
    assert (outer.name, inner.parent_span_id, inner.status.code) == ("keep_coding.outer", outer.span_id, 2)
    assert {each.key: each.value.string_value for each in outer.attributes} == {
        "phase": "cart",
        "outcome": "passed",
    }
    assert b"some-code" in received["/v1/traces"] and b"private" not in received["/v1/traces"]
    metrics = (
        ExportMetricsServiceRequest.FromString(received["/v1/metrics"]).resource_metrics[0].scope_metrics[0]
    )
    assert {"keep_coding.outer.duration", "keep_coding.outer.count"} <= {
        metric.name for metric in metrics.metrics
    }


@pytest.mark.parametrize(
    ("prelude", "exporter", "warning"),
    [
        ("import sys; sys.modules['opentelemetry.sdk'] = None", "console", "`telemetry` extra"),
        ("", "zipkin", "zipkin"),
    ],
)
def test_telemetry_that_cannot_start_warns_once_and_the_work_goes_on(prelude, exporter, warning):
    [line] = run(prelude, OTEL_TRACES_EXPORTER=exporter).stderr.splitlines()
    assert warning in line
