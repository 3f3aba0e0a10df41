import html
import itertools
import re

from hypothesis import given
from hypothesis import strategies as st

from keepcoding.dashboard.colouring import coloured
from keepcoding.dashboard.diff_listing import MAX_LINES, diff_listing
from keepcoding.dashboard.layout import HEIGHT, WIDTH, Box, picture
from keepcoding.domain.diffs import by_file, shortened


@given(st.lists(st.lists(st.integers(0, 30), max_size=3), max_size=30))
def test_boxes_follow_their_dependencies_and_never_overlap(wanted):
    boxes = [
        Box(str(number), "", "", "", [str(each) for each in after if each < number])
        for number, after in enumerate(wanted)
    ]
    drawn = picture(boxes[::-1])
    at = {box["id"]: (box["x"], box["y"]) for box in drawn["boxes"]}
    assert all(at[name][0] + WIDTH < at[box.id][0] for box in boxes for name in box.after)
    assert all(
        x >= 0 <= y and x + WIDTH <= drawn["width"] and y + HEIGHT <= drawn["height"] for x, y in at.values()
    )
    for (x, y), (other_x, other_y) in itertools.combinations(at.values(), 2):
        assert abs(x - other_x) > WIDTH or abs(y - other_y) > HEIGHT


def test_an_edge_that_others_imply_is_not_drawn():
    boxes = [Box("a", "", "", ""), Box("b", "", "", "", ["a"]), Box("c", "", "", "", ["a", "b", "elsewhere"])]
    assert len(picture(boxes)["edges"]) == 2


def test_a_changed_line_that_looks_like_a_header_is_still_a_change():
    header = "diff --git a/a b.sql b/a b.sql\nindex 1..2\n--- a/a b.sql\n+++ b/a b.sql\n"
    (file,) = diff_listing(header + "@@ -7,2 +9,2 @@\n same\n--- a comment\n+++ more\n")["files"]
    assert file["path"] == "a b.sql"
    assert [(line["kind"], line["number"]) for line in file["lines"][1:]] == [
        ("same", 9),
        ("removed", 8),
        ("added", 10),
    ]


def test_a_long_diff_says_how_much_is_left_out():
    assert diff_listing("diff --git a/a b/a\n@@ -0,0 +1 @@\n" + "+x\n" * MAX_LINES)["linesLeftOut"] == 1


def test_a_long_lock_file_does_not_hide_the_code_after_it():
    def added(path, lines):
        return f"diff --git a/{path} b/{path}\n@@ -0,0 +1,{lines} @@\n" + "+line\n" * lines

    shown = diff_listing(added("package-lock.json", 5000) + added("src/cache.ts", 2))["files"]
    assert [(each["path"], each["isLockFile"]) for each in shown] == [
        ("src/cache.ts", False),
        ("package-lock.json", True),
    ]
    assert shown[0]["added"] == 2


@given(st.lists(st.integers(1, 60), min_size=1, max_size=8), st.integers(0, 600))
def test_a_shortened_diff_keeps_each_files_name_and_counts(sizes, room):
    parts = (f"diff --git a/{n} b/{n}\n@@ -1 +1 @@\n-old\n" + "+new\n" * size for n, size in enumerate(sizes))
    files = by_file(shortened(by_file("".join(parts)), room))
    assert [(each.path, each.added, each.removed) for each in files] == [
        (str(n), size, 1) for n, size in enumerate(sizes)
    ]
    assert sum(len(each.hunks) for each in files) <= room


def test_a_quoted_name_is_unquoted_and_a_file_without_a_diff_is_still_named():
    shown = diff_listing('diff --git "a/é\\"x" "b/é\\"x"\n@@ -0,0 +1 @@\n+x\n', ['é"x', "late.py"])
    assert (shown["files"][0]["path"], shown["otherFiles"], shown["fileCount"]) == ('é"x', ["late.py"], 2)


PIECES = ["<b>", "&", '"', "/*", "#", " ", "\t", "def f", "`", "</script>", "é", "\r", "\\"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


@given(
    st.lists(st.tuples(st.sampled_from(["added", "removed", "same", "note"]), TEXTS), max_size=6),
    st.sampled_from(["a.py", "a.js", "a.html", "a.md", "a.nonesuch"]),
)
def test_colouring_changes_no_text_and_adds_only_spans(lines, path):
    shown = coloured([{"kind": kind, "text": text} for kind, text in lines], path)
    plain = [re.sub(r'<span class="[\w -]+">|</span>', "", each) for each in shown]
    assert "<" not in "".join(plain)
    assert [html.unescape(str(each)) for each in plain] == [text.replace("\r", "\\x0d") for _, text in lines]
