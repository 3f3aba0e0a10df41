import codecs
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.text import counted, decode, one_line, printable, storable


def test_exactly_the_characters_that_drive_a_terminal_are_escaped():
    characters = [chr(point) for point in range(0x2100)]
    reordering = {"LRE", "RLE", "PDF", "LRO", "RLO", "LRI", "RLI", "FSI", "PDI"}
    unsafe = {
        each
        for each in characters
        if unicodedata.category(each) == "Cc" or unicodedata.bidirectional(each) in reordering
    }
    assert {each for each in characters if printable(each) != each} == unsafe - {"\t", "\n"}
    assert printable("\x1b[0m\x9f\u202e") == r"\x1b[0m\x9f\u202e"


def test_an_undecodable_name_is_spelt_out_and_other_letters_stay():
    assert storable("café\udcff") == printable("café\udcff") == "café\\udcff"


def test_one_line_folds_space_and_marks_a_cut():
    assert one_line(" a\n\tb  c ", 5) == "a b c"
    assert one_line("abcdef", 5) == "abcd…"
    assert one_line("a" + " " * 50 + "b", 5) == "a b"


@given(st.text(), st.integers(1, 30))
def test_one_line_is_printable_and_within_its_limit(text, limit):
    line = one_line(text, limit)
    assert len(line) <= limit
    assert "\n" not in line
    assert printable(line) == line


def test_only_one_is_singular():
    assert [counted(count, "file") for count in (0, 1, 1200)] == ["0 files", "1 file", "1,200 files"]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        *((b"", each) for each in ("utf-8", "utf-16-le", "utf-16-be")),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF8 * 2, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (codecs.BOM_UTF32_BE, "utf-32-be"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(mark, encoding):
    assert decode(mark + "café €\r\nb\rc\n".encode(encoding)) == "café €\nb\nc\n"
    assert decode(mark + "{}".encode(encoding)) == "{}"
