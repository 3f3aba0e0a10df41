import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepcoding.domain import globs

NAMES = ["a", "b", "ab", "a.py", "b.md"]
PATHS = [
    "/".join([*folders, name])
    for depth in range(4)
    for folders in itertools.product(NAMES[:3], repeat=depth)
    for name in NAMES
]
patterns = st.builds(
    lambda folders, name: "/".join([*folders, name]),
    st.lists(st.sampled_from(["a", "b", "*", "**", "a*", "?", "{a,b}"]), max_size=2),
    st.sampled_from([*NAMES, "*", "**", "*.py", "a*", "*.md", "[ab]"]),
)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("*.py", ["a.py", ".hidden.py", "new\nline.py"], ["src/a.py", "a.pyc", "a.py\n"]),
        ("src/**", ["src/a", "src/.b/c"], ["src", "srcs/a", "x/src/a"]),
        ("./src\\*.py", ["src/a.py"], ["src/b/a.py"]),
        ("src", ["src", "src/a/b"], ["src2"]),
        ("**/test_*.{py,js}", ["test_a.py", "a/b/test_a.js"], ["a/test_a.ts"]),
        ("app/[id]/*.tsx", ["app/[id]/page.tsx"], ["app/other/page.tsx"]),
        (".", ["anything/at/all"], []),
    ],
)
def test_what_a_pattern_matches(pattern, inside, outside):
    assert [path for path in inside + outside if globs.matches(path, [pattern])] == inside
    assert [path for path in inside + outside if re.match(globs.as_regex([pattern, "none"]), path)] == inside


def allowed(pattern):
    return {path for path in PATHS if globs.matches(path, [pattern])}


@settings(max_examples=400)
@given(patterns, patterns)
def test_covering_and_being_apart_are_never_claimed_wrongly(first, second):
    if globs.covers([first], second):
        assert allowed(second) <= allowed(first)
    if not globs.may_overlap(first, second):
        assert not allowed(first) & allowed(second)


@settings(max_examples=200)
@given(st.lists(patterns, max_size=3), st.lists(patterns, max_size=3))
def test_two_scopes_are_apart_only_if_no_path_is_in_both(first, second):
    if pair := globs.overlapping_pair(first, second):
        assert pair[0] in first and pair[1] in second and globs.may_overlap(*pair)
    else:
        assert not [path for path in PATHS if globs.matches(path, first) and globs.matches(path, second)]


@pytest.mark.parametrize(
    ("outer", "inner"), [("src/**", "src/a/*.py"), ("**/*.py", "src/a.py"), ("src", "src/{a,b}/**")]
)
def test_a_narrower_scope_is_covered(outer, inner):
    assert (globs.covers([outer], inner), globs.covers([inner], outer)) == (True, False)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("src/a/**", "src/b/**"),
        ("**/*.py", "**/*.md"),
        ("tests/test_a*", "tests/test_b*"),
        ("a.py", "b.py"),
        ("*.py", "src/**"),
    ],
)
def test_scopes_that_are_apart_may_run_side_by_side(first, second):
    assert not globs.may_overlap(first, second)


@pytest.mark.parametrize(
    ("scope", "inner", "covered"),
    [
        (["docs/**", "lib/**", "src/**"], "src/*.py", True),
        (["src/**", "lib/**", "docs/**"], "src/*.py", True),
        (["src/*", "src/*/*/**"], "src/**", False),
        (["src/*.py", "src/*/*/**/*.py"], "src/**/*.py", False),
        (["src/?.py"], "src/?.py", True),
        (["src/?.py", "src/[!a].py"], "src/*.py", False),
        (["src/*"], "src/a.py", True),
        (["src/*"], "src/a", False),
        (["*"], ".github", False),
        (["*"], "a.b", True),
        (["src/**/*.py"], "src/**/a*.py", True),
        (["src/*/*.py"], "src/**/a.py", False),
        ([], "a", False),
    ],
)
def test_one_pattern_of_a_scope_must_cover_it_all(scope, inner, covered):
    assert globs.covers(scope, inner) is covered


@pytest.mark.parametrize(
    ("first", "second", "overlap"),
    [
        ("SRC/**", "src/a.py", True),
        ("src", "**/*.py", True),
        (".github", "**/*.yml", True),
        ("a.b", "**/*.py", False),
        ("a*", "a/b.py", False),
        ("{a,b}.py", "b.py", True),
        ("src/a*", "src/a/b.py", False),
        ("v1.0", "v1.0/a.py", True),
        ("a.py", "?.py", True),
        ("ab.py", "?.py", False),
        ("a*.py", "*_test.py", True),
        ("a*x*.py", "a*x*.md", False),
        ("a*.py", "ab*y", True),
    ],
)
def test_overlap_is_the_same_either_way_round(first, second, overlap):
    assert globs.may_overlap(first, second) is globs.may_overlap(second, first) is overlap
    for pair in ((first, second), (second, first)):
        assert globs.overlapping_pair(["zz/z.z", pair[0]], [pair[1]]) == (pair if overlap else None)


def test_a_pattern_is_read_as_people_write_it():
    assert [globs.normalise(each) for each in (" ./src//a/ ", "./", r"a\b")] == ["src/a/**", "**", "a/b"]
    assert globs.matches("src/{a,b}.py", ["src/{a,b}.py"])
    assert globs.matches("ab/c", ["a*/**"])
    assert not globs.matches("a", [])
    assert globs.expand_braces(r"\[{a,b}") == [r"\[a", r"\[b"]
