"""`scripts/fuzz` needs atheris and minutes. These keep its targets and its judgement in order without."""

import json
import random

import pytest

from keepcoding.domain.errors import RefusedError
from scripts.fuzzing.findings import Findings
from scripts.fuzzing.mutation import with_another_value
from scripts.fuzzing.target import Target, all_targets


@pytest.mark.parametrize("name", all_targets())
def test_each_target_accepts_its_seeds_and_holds_on_parts_of_them(name):
    target = all_targets()[name]
    for seed in target.seeds:
        target.check(seed)
        for end in range(0, len(seed), len(seed) // 5 + 1):
            target.run(seed[:end])


def test_a_refusal_is_no_finding_and_the_shortest_input_of_a_crash_is_kept(tmp_path):
    def check(data):
        raise RefusedError("no", "No.", "") if data == b"refused" else KeyError(data)

    findings = Findings(Target(check, []), tmp_path)
    held = [findings.attempt(data) for data in (b"refused", b"long", b"a", b"longer")]
    assert held == [True, False, False, False]
    assert [path.read_bytes() for path in tmp_path.glob("*.input")] == [b"a"]


def test_a_changed_value_leaves_the_syntax_whole():
    changed = {with_another_value(b'{"a": [1, "b"]}', random.Random(seed)) for seed in range(50)}
    assert len({repr(json.loads(each)) for each in changed}) > 20
