import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.errors import RefusedError
from keepcoding.integrations import jsonc
from keepcoding.system.documents.reader import parse_document

keys = st.text('ab/*"{,\\é', max_size=3)
values = st.recursive(
    st.none() | st.integers(-5, 5) | keys,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(keys, values, max_size=4)


@given(documents, st.sampled_from([None, 2, 4, "\t"]), values)
def test_a_value_is_added_and_removed_without_a_trace(document, indent, value):
    text = json.dumps(document, indent=indent)
    added = jsonc.put(text, ["new", "list", 0], value)
    assert json.loads(added) == {**document, "new": {"list": [value]}}
    assert jsonc.remove(added, ["new"]) == text


@given(documents.filter(bool), st.sampled_from([None, 2]), st.data())
def test_any_member_can_be_removed_or_replaced(document, indent, data):
    key, text = data.draw(st.sampled_from(list(document))), json.dumps(document, indent=indent)
    assert json.loads(jsonc.put(text, [key], [1])) == {**document, key: [1]}
    del document[key]
    assert json.loads(jsonc.remove(text, [key])) == document


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "a": 1 // why\n}\n',
        '{\n  "a": 1, // why\n}\n',
        '// head\n{\n  /* "new": 0 } */\n  "a": "http://x/*"\n  // tail\n}',
        "{\n  // nothing yet\n}",
        '{ "a": [1, 2,] }',
        '{"a": 1 /* why */}',
        '{\n  "a": 1 // ends in a wide space\u3000\n}',
        '{\n  // why\r  "a": 1\n}',
    ],
)
def test_comments_and_trailing_commas_stay(text):
    added = jsonc.put(text, ["new"], {"b": [2]})
    assert parse_document(added, "file", ".json") == {
        **parse_document(text, "file", ".json"),
        "new": {"b": [2]},
    }
    assert jsonc.remove(added, ["new"]) == text


def test_an_addition_takes_the_indent_of_the_file():
    added = jsonc.put('{\n\t"a": {\n\t\t"b": 1\n\t}\n}\n', ["a", "c"], [2])
    assert added == '{\n\t"a": {\n\t\t"b": 1,\n\t\t"c": [\n\t\t\t2\n\t\t]\n\t}\n}\n'


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_comment_ends_with_its_line(ending):
    text = f'{{\n  // why{ending}  "a": 1\n}}'
    assert parse_document(text, "file", ".json") == {"a": 1}
    assert jsonc.put(text, ["a"], 2) == text.replace("1", "2")


@pytest.mark.parametrize("text", ["{,}", '{"a": [ /* none */ , ]}'])
def test_a_comma_that_follows_no_value_is_not_a_trailing_one(text):
    with pytest.raises(RefusedError, match="not valid JSON"):
        parse_document(text, "file", ".json")
