import json
import os
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import decode, printable
from keepcoding.system.documents import bounded_input
from keepcoding.system.documents.limits import MAX_BYTES, MAX_DEPTH, MAX_DIGITS, MAX_VALUES
from keepcoding.system.documents.reader import parse_document, read_document

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12)
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(encoding, ending):
    assert decode(f"crème{ending}brûlée".encode(encoding)) == "crème\nbrûlée"


@pytest.mark.parametrize(
    "text",
    [
        '// note\n{"a": ["// b,]",], /* c */}',
        '\n# note\na = ["// b,]"]',
        "---\na:\n  - '// b,]'",
        '{a: ["// b,]"]}',
        '```json\n{"a": ["// b,]"]}\n```\n',
    ],
)
def test_the_format_is_recognised_without_a_file_name(text):
    assert parse_document(text, "plan") == {"a": ["// b,]"]}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"a": 1,\n "b" 2}', "line 2 column 6"),
        ("a.JSON", '{"a": 1, "a": 2}', "`a` appears twice"),
        ("a.yaml", "a: 1\na: 2", "`a` appears twice"),
        ("a.yaml", "a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a.yaml", "a: &a [*a]", "levels deep"),
        ("a.yaml", BOMB, "expands to more than"),
        ("a.json", "[" * 100_000, "levels deep"),
        ("a.yaml", "a: 1" + ":1" * 400 + ".5", "not valid YAML"),
        ("a.toml", "a = ", "not valid TOML"),
        ("a.json", "\n\n", "is empty"),
        ("a.json", "\x89PNG\0\0\0\r", "not a text file"),
        ("a.json", " " * (MAX_BYTES + 1), "larger than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_document_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(KeepCodingError, match=cause):
        read_document(tmp_path / name, "plan")


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("suffix", "form"), [(".json", '{"a": %s}'), (".yaml", "a: %s"), (".toml", "a = %s")]
)
@pytest.mark.parametrize(
    ("build", "most"),
    [
        (lambda depth: nested(depth - 1), MAX_DEPTH),
        (lambda digits: int("9" * digits), MAX_DIGITS),
        pytest.param(lambda values: [0] * (values - 2), MAX_VALUES, marks=pytest.mark.slow),
    ],
    ids=["depth", "digits", "values"],
)
def test_each_format_has_the_same_exact_limits(suffix, form, build, most):
    assert parse_document(form % json.dumps(build(most)), "plan", suffix) == {"a": build(most)}
    with pytest.raises(KeepCodingError, match=f"more than {most:,} "):
        parse_document(form % json.dumps(build(most + 1)), "plan", suffix)


@pytest.mark.parametrize(
    ("suffix", "form"),
    [
        (".json", '{"b": "\\"", "a": "X"} // X\n/* X */'),
        (".toml", 'a = "X" # X'),
        (".toml", "a = 'X'"),
        (".toml", 'b = """\n""\\"X""""\na = """\nX"""'),
        (".toml", "b = '''\n''X''''\na = '''\nX'''"),
        (".yaml", "a: 'X' # X"),
    ],
)
def test_what_stands_in_texts_and_comments_is_not_counted(suffix, form):
    text = "1" * (MAX_DIGITS + 1) + ".a" * MAX_DEPTH + "," * (MAX_VALUES + 1)
    assert parse_document(form.replace("X", text), "plan", suffix)["a"] == text


def test_a_document_of_the_largest_size_is_read(tmp_path):
    (tmp_path / "a.json").write_text("[1]".ljust(MAX_BYTES))
    assert read_document(tmp_path / "a.json", "plan") == [1]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read_to_its_end(tmp_path):
    def write():
        with open(tmp_path / "pipe", "wb", buffering=0) as pipe:
            pipe.write(b"[1,")
            time.sleep(0.1)
            pipe.write(b"2]")

    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write, daemon=True).start()
    assert read_document(tmp_path / "pipe", "plan") == [1, 2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lines_read_the_same_however_they_were_saved(tmp_path, encoding, ending):
    lines = ["crème", "", "Åre…"]
    (tmp_path / "a").write_bytes(ending.join(lines).encode(encoding))
    assert list(bounded_input.read_lines(tmp_path / "a", "export", 100, 10)) == lines


@pytest.mark.parametrize("encoding", ["cp1252", "shift_jis"])
def test_a_file_in_a_code_page_is_refused_with_the_cause(tmp_path, encoding):
    (tmp_path / "a").write_bytes("a: §".encode(encoding))
    with pytest.raises(KeepCodingError, match="The plan is not UTF-8 text: it has the byte 0x"):
        read_document(tmp_path / "a", "plan")
    with pytest.raises(KeepCodingError, match="The export is not UTF-8 text"):
        list(bounded_input.read_lines(tmp_path / "a", "export", 100, 10))


@given(st.text(st.characters(exclude_categories=())))
def test_printable_text_can_be_stored_and_cannot_drive_a_terminal(text):
    assert not {*b"\x1b\x07\x08\r"} & {*printable(text).encode()}


def test_a_no_break_space_is_named_as_a_likely_cause():
    with pytest.raises(KeepCodingError) as refused:
        parse_document("checks = []\napprovePlan =\xa0true\n", "file", ".toml")
    assert refused.value.hint.startswith("Line 2 has a no-break space")
