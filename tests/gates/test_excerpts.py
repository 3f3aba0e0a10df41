from hypothesis import given
from hypothesis import strategies as st

from keepcoding.gates.excerpts import MAX_CHARACTERS, excerpt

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
    assert (
        excerpt(before, before + "FAILED two\n").splitlines()[0] == "[as in the last attempt, without 1 line]"
    )
    assert excerpt("all\nnew\n", before) == "all\nnew"


@given(st.lists(st.text(max_size=30), max_size=30), st.integers(1, 400))
def test_an_excerpt_is_bounded(lines, repeats):
    output = "\n".join(f"{line * 20} error {number}" for number in range(repeats) for line in lines)
    assert len(excerpt(output)) <= MAX_CHARACTERS + 30


def numbered(count):
    return [f"line {number}" for number in range(count)]


def test_thirty_lines_are_shown_whole_and_more_are_cut_to_the_errors_and_the_end():
    assert excerpt("\n".join(numbered(30))).splitlines() == numbered(30)
    assert excerpt("\n".join(["error", *numbered(30)])).splitlines() == [
        "error",
        "line 0",
        "…",
        *numbered(30)[-8:],
    ]
    assert excerpt("\n".join([*numbered(30), "error"])).splitlines() == ["…", *numbered(30)[-7:], "error"]


def test_an_error_on_the_second_line_keeps_the_first():
    assert excerpt("\n".join(["make", "error", *numbered(30)])).startswith("make\nerror\n")


def test_a_few_long_lines_are_cut_too():
    assert excerpt("\n".join(line.ljust(200, "x") for line in numbered(21))).count("\n") == 8


def test_the_end_comes_before_the_first_errors_and_those_before_their_neighbours():
    errors = [f"error {number:02} ".ljust(95, "x") for number in range(60)]
    lines = [line for number, error in enumerate(errors) for line in (error, f"at {number}")]
    closing = [line.ljust(95, "x") for line in numbered(8)]
    assert excerpt("\n".join(lines + closing)).replace("…\n", "").splitlines() == errors[:32] + closing


def test_rules_blank_lines_repeats_and_long_lines_are_trimmed():
    assert excerpt(f"{'=' * 70} a \n\nb\nb\n{'ab' * 200}") == f"=== a\nb\n{'ab' * 150}"


def test_the_middle_of_a_huge_log_is_not_read():
    half = ["same"] * 11_000
    assert "error" not in excerpt("\n".join([*half, "error", *half]))
    assert "error" in excerpt("\n".join([*half[:9000], "error", *half, *half]))
    assert "error" in excerpt("\n".join([*half, *half, "error", *half[:9000]]))


def test_an_unchanged_failure_is_recalled_by_its_last_errors_or_else_its_last_lines():
    errors, heading = [f"error {number}" for number in range(4)], "[the same as in the last attempt]"
    for lines, recalled in [([*errors, "done"], errors[1:]), (numbered(4), numbered(4)[1:])]:
        assert excerpt("\n".join(lines), "\n".join(lines)).splitlines() == [heading, *recalled]


def test_what_is_new_is_shown_alone_unless_it_is_most_of_the_output():
    assert excerpt("a\nnew", "a") == "[1 line as in the last attempt; these are new]\nnew"
    assert excerpt("a\nnew\nnewer", "a") == "a\nnew\nnewer"


def test_the_failing_assertion_is_shown_without_library_code():
    listing = [f"        assert_in_library_{number}()" for number in range(35)]
    failing = [">       self.assertEqual(total, 90)", "E       AssertionError: 100 != 90"]
    frames = [
        '  File "/usr/lib/python3.11/unittest/case.py", line 57',
        "    yield",
        "    at run (node:internal/a:1)",
    ]
    assert excerpt("\n".join(["test_total", *listing, *failing, *frames, "1 failed"])).splitlines() == [
        "test_total",
        *failing,
        "1 failed",
    ]
