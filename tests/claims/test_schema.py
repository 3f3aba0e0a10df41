import datetime
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.claims import encoding, schema
from keepcoding.claims.graph import Graph
from keepcoding.claims.links import link_findings
from tests.claims.graphs import NOON, claim, dumped, entity, run

INFERRED = {"kind": "inference", "basis": "why"}
MAKERS = {"entities": entity, "claims": claim, "runs": run}
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 300) | st.text(max_size=4) | st.just(NOON),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["kind", "ref", "x"]), inner),
    max_leaves=4,
)


def source(**fields):
    return claim()["source"] | fields


@pytest.mark.parametrize(
    ("kind", "fields", "named"),
    [
        ("entities", {"id": "Api"}, "id"),
        ("entities", {"id": "api\n"}, "id"),
        ("entities", {"type": "a__b"}, "type"),
        ("entities", {"aliases": ["a", "a"]}, "aliases"),
        ("entities", {"aliases": "a"}, "aliases"),
        ("entities", {"source_docs": None}, "source_docs"),
        ("claims", {"object": ""}, "object"),
        ("claims", {"object": ["a"]}, "object"),
        ("claims", {"confidence": True}, "confidence"),
        ("claims", {"confidence": 1.01}, "confidence"),
        ("claims", {"confidence": 1, "source": INFERRED}, "confidence"),
        ("claims", {"created": "2026-01-01T24:00:00Z"}, "created"),
        ("claims", {"created": "2026-01-01T00:00:60Z"}, "created"),
        ("claims", {"source": source(exit_code=256)}, "source.exit_code"),
        ("claims", {"source": source(exit_code=0.5)}, "source.exit_code"),
        ("claims", {"source": source(ref="evidence/../x#L1-L1")}, "source.ref"),
        ("claims", {"source": source(ref="evidence/..#L1-L1")}, "source.ref"),
        ("claims", {"source": source(ref="evidence//x#L1-L1")}, "source.ref"),
        ("claims", {"source": source(ref="evidence/x")}, "source.ref"),
        ("claims", {"source": source(basis="both")}, '"source.basis"'),
        ("claims", {"source": {"kind": ["inference"]}}, "source.kind"),
        ("claims", {"source": {"kind": "inference"}}, "source.basis"),
        ("claims", {"note": "x"}, '"note"'),
        ("runs", {"ended": NOON}, "verdict"),
        ("runs", {"ended": "2026-01-01T11:59:59Z", "verdict": "passed"}, "ended"),
        ("runs", {"ended": NOON, "verdict": "fine"}, "verdict"),
        ("runs", {"evidence": ["evidence/a b"]}, "evidence"),
    ],
)
def test_a_breach_names_its_record_and_field(kind, fields, named):
    record = MAKERS[kind](**fields)
    [finding] = schema.schema_findings(kind, [record])
    assert (finding.code, finding.context) == (schema.CODES[kind], record["id"].strip())
    assert finding.message.startswith(named + " ")


def test_what_the_format_allows_passes():
    claims = [
        claim(source=source(exit_code=0.0, ref="evidence/..a/.b/c...#L01-L2"), object=" ", confidence=1),
        claim("claim_0000000b", source=INFERRED, confidence=0),
    ]
    assert schema.schema_findings("claims", claims) == []
    assert schema.schema_findings("runs", [run("run_0000-99-99-a_b-", ended=NOON, verdict="aborted")]) == []


def test_repeated_ids_and_things_that_are_not_records_are_placed():
    findings = schema.schema_findings("entities", [entity(), entity(), 7])
    assert [finding.context for finding in findings] == ["api", "graph/entities.json, record 3"]
    assert "must hold an array" in schema.schema_findings("runs", {})[0].message


@pytest.mark.parametrize("year", [1900, 2000, 2023, 2024, 2096, 2100])
def test_a_time_is_a_real_day(year):
    real = {str(datetime.date(year, 1, 1) + datetime.timedelta(days)) for days in range(366)}
    for date in (f"{year}-{month:02}-{day:02}" for month in range(14) for day in range(33)):
        assert schema.TIME.allows(f"{date}T23:59:59Z") == (date in real)


@given(st.sampled_from(list(MAKERS)), st.data())
def test_the_quick_check_and_the_wordy_one_agree_on_any_value(kind, data):
    field = data.draw(st.sampled_from(list(schema.SHAPES[kind].fields)))
    record = MAKERS[kind]() | {field: data.draw(JSON_VALUES)}
    graph = Graph({name: dumped([record if name == kind else make()]) for name, make in MAKERS.items()})
    assert bool(graph.findings) == bool(list(schema.record_problems(kind, record)))
    assert all(finding.message for finding in link_findings(graph))


@given(st.lists(st.fixed_dictionaries({"a": JSON_VALUES}), min_size=1), st.lists(JSON_VALUES, min_size=1))
def test_appending_gives_the_bytes_of_writing_it_all_again(old, values):
    new = [{"b": value} for value in values]
    assert encoding.serialise(old) == dumped(old)
    assert encoding.appended(dumped(old), new) == dumped(old + new)
    assert encoding.only_gained_records(dumped(old), dumped(old + new))
    assert not encoding.only_gained_records(dumped(old), dumped(new + old))


@pytest.mark.parametrize(
    ("number", "text"), [(1.0, "1"), (0.7, "0.7"), (1e-5, "0.00001"), (1.5e-6, "0.0000015"), (1e-7, "1e-7")]
)
def test_numbers_are_spelled_as_javascript_does(number, text):
    assert encoding.serialise(number) == f"{text}\n".encode()


def test_a_lone_surrogate_survives():
    assert json.loads(encoding.serialise(["\ud800é"])) == ["\ud800é"]


@pytest.mark.parametrize("data", [b"", b"[NaN]", b"[" * 100_000, b"[1,]"])
def test_what_is_not_json_is_refused(data):
    with pytest.raises(ValueError, match="not valid JSON"):
        encoding.parse(data)
