import json
import sys
from pathlib import Path

import pytest

from keepcoding.mcp_server.standard_input import MAX_MESSAGE_BYTES
from tests.limits import past
from tests.limits.capped import CAP_MEGABYTES, Call, mcp_call

pytestmark = pytest.mark.slow


def test_the_cap_stops_a_process_that_takes_more(stage):
    greedy = Call(stage.shop(), ["-c", f"bytearray({CAP_MEGABYTES} << 20)"], program=Path(sys.executable))
    assert "MemoryError" in greedy.run().text


@pytest.mark.parametrize("case", past.CASES.values(), ids=past.CASES)
def test_input_past_a_limit_is_refused_under_the_cap(stage, case):
    outcome = case.prepare(stage).run()
    assert case.says in outcome.text
    assert "Traceback" not in outcome.text
    assert case.code in (None, outcome.code)


def test_an_mcp_refusal_has_its_requests_id_and_the_server_goes_on(stage):
    large = {"id": 99, "text": "x" * MAX_MESSAGE_BYTES}
    call = mcp_call(
        stage.shop(),
        {"id": "first", "method": "ping", "params": large},
        {"method": "ping", "params": large, "id": 5},
        {"method": "ping", "id": 6},
        {"method": "ping", "params": large, "id": 7},
    )
    replies = map(json.loads, call.run().text.splitlines())
    refused = {reply["id"]: "error" in reply for reply in replies}
    assert refused == {1: False, "first": True, 5: True, 6: False, 7: True}
