from hypothesis import given
from hypothesis import strategies as st

from keepcoding.gates.excerpts import MOST_CHARACTERS, excerpt

NOISE = "".join(f"compiling unit {number}\n" for number in range(3000))


def test_the_error_survives_in_the_middle_of_a_long_log():
    shown = excerpt(f"{NOISE}main.c:7:3: error: expected ';'\n{NOISE.replace('unit', 'part')}").splitlines()
    assert shown[:4] == ["…", "compiling unit 2999", "main.c:7:3: error: expected ';'", "compiling part 0"]
    assert (shown[-1], len(shown)) == ("compiling part 2999", 13)


def test_a_repeated_failure_shows_only_what_changed():
    before = "a\nb\nc\nFAILED one\n1 failed in 0.31s\n"
    assert excerpt(before.replace("one", "two").replace("31", "45"), before) == (
        "[4 lines as in the last attempt; these are new]\nFAILED two"
    )
    assert excerpt(before, before + "FAILED two\n").splitlines()[0] == "[as in the last attempt, less 1 line]"
    assert excerpt("all\nnew\n", before) == "all\nnew"


@given(st.lists(st.text(max_size=30), max_size=30), st.integers(1, 400))
def test_an_excerpt_is_bounded(lines, repeats):
    output = "\n".join(f"{line * 20} error {number}" for number in range(repeats) for line in lines)
    assert len(excerpt(output)) <= MOST_CHARACTERS + 30
