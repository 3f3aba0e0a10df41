import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.programs import names_of
from keepcoding.domain.shell import program_name


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("a\nb", "^A line break needs a shell"),
        ("a && b", "^`&&` needs a shell"),
        ("cd shop", "^`cd` needs a shell"),
        ("cd ../shop && a", "`../shop` leaves the repository"),
        ("cd /srv && a", "leaves the repository"),
        ("cd shop && a && b", "^`&&` needs a shell"),
        ("a 'b", "Check the quotes"),
        ("'' a", "names no program"),
        ("A=1", "names no program"),
    ],
)
def test_a_refusal_says_what_is_wrong(command, words):
    with pytest.raises(ValueError, match=words):
        parse_command(command)


@pytest.mark.parametrize(
    "command",
    ["cd 'a b/c' && X=1 run", '(cd "./a b/c/"&&X=1 run)', "cd a\\ b && cd c && X=1 run"],
)
def test_a_command_may_begin_with_its_folder(command):
    assert parse_command(command) == ({"X": "1"}, ["run"], "a b/c")


def test_a_closing_line_break_is_no_second_command():
    assert parse_command("pytest -q\n").argv == ["pytest", "-q"]


@given(st.lists(st.text("a '\"\\$;|&\n`=", max_size=5), max_size=4))
def test_any_quoted_word_arrives_as_it_is(words):
    assert parse_command(shlex.join(["run", *words])) == ({}, ["run", *words], "")


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("/usr/bin/python3.12", "python"),
        (r"C:\a\b\Py.EXE", "python"),
        ("pytest", "pytest"),
        ("npm.cmd", "npm"),
    ],
)
def test_a_program_is_known_by_its_plain_name(word, name):
    assert program_name(word) == name


def test_a_versioned_program_has_both_names():
    assert names_of("/usr/bin/gcc-13") == {"gcc-13", "gcc"}


def test_a_no_break_space_is_named_unless_it_is_quoted():
    with pytest.raises(ValueError, match="no-break space"):
        parse_command("pytest\xa0-q")
    assert parse_command("pytest -k 'a\xa0b'").argv[-1] == "a\xa0b"
