import hashlib
import json

import pytest

from keepcoding.domain.plan import Plan
from keepcoding.domain.receipt import Receipt, as_file, digest_of, plan_file
from keepcoding.domain.records import PlanVersion
from tests.projects import plan


def test_the_digest_is_of_all_but_itself_in_a_fixed_form():
    for version, length in ((1, 64), (2, 12)):
        expected = hashlib.sha256(b'{"a":[1,2],"formatVersion":%d}' % version).hexdigest()[:length]
        assert digest_of({"formatVersion": version, "digest": "x", "a": [1, 2]}) == expected


def test_a_tracked_file_reads_well_in_a_diff():
    assert as_file({"name": "café\udcff"}) == '{"name":"café\\udcff"}\n'.encode()
    long = {f"key{number}": ["x" * 40] for number in range(6)}
    assert (json.loads(as_file(long)), as_file(long).count(b"\n")) == (long, 5)


def test_a_plans_file_is_named_after_its_content():
    path, content = plan_file(
        PlanVersion(project_id="p1", version=2, plan=Plan(**plan()), reason="", created_ms=0)
    )
    assert path == f".keep-coding/projects/p1/plan-v2-{hashlib.sha256(content).hexdigest()[:8]}.json"
    assert json.loads(content)["formatVersion"] == 2
    assert b"null" not in content


@pytest.mark.parametrize(("phase", "name"), [("cart", "0007-cart-r1.json"), (None, "0007-complete-r1.json")])
def test_receipts_sort_by_their_names(phase, name):
    receipt = Receipt.model_construct(id="r1", project_id="p1", number=7, phase=phase)
    assert receipt.path == f".keep-coding/projects/p1/receipts/{name}"
