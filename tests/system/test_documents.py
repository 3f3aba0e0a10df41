import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.text import decode, printable
from keepcoding.system.documents import MOST_BYTES, parse_document, read_document

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12)
)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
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
        ("a.toml", "a = ", "not valid TOML"),
        ("a.json", "\n\n", "is empty"),
        ("a.json", "\x89PNG\0\0\0\r", "not a text file"),
        ("a.json", " " * (MOST_BYTES + 1), "larger than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_document_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(KeepCodingError, match=cause):
        read_document(tmp_path / name, "plan")


@given(st.text(st.characters(exclude_categories=())))
def test_printable_text_can_be_stored_and_cannot_drive_a_terminal(text):
    assert not {*b"\x1b\x07\x08\r"} & {*printable(text).encode()}
