import re

from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain import globs
from keepcoding.hooks import patterns

GLOBS = st.sampled_from(["src/**", "**/*.py", "a/{b,c}.txt", "[id].tsx", "é/?", "**"])
PATHS = st.sampled_from(["src/a.py", "a/b.txt", "a/d.txt", "[id].tsx", "é/x", "SRC/a"])


def test_a_cached_pattern_matches_as_re_does(tmp_path):
    (tmp_path / "fence-patterns").write_bytes(b"damaged")

    @given(st.lists(GLOBS, max_size=3), PATHS)
    def check(scope, path):
        pattern = globs.as_regex(scope)
        for folder in (tmp_path, tmp_path, tmp_path / "missing"):
            assert patterns.matches(pattern, path, str(folder)) == bool(re.match(pattern, path))

    check()
