import itertools

from hypothesis import given
from hypothesis import strategies as st

from keepcoding.dashboard.layout import HEIGHT, WIDTH, Box, picture
from keepcoding.dashboard.listings import MAX_DIFF_LINES, diff_listing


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
    assert diff_listing("diff --git a/a b/a\n@@ -0,0 +1 @@\n" + "+x\n" * MAX_DIFF_LINES)["linesLeftOut"] == 2


def test_a_long_lock_file_does_not_hide_the_code_after_it():
    def added(path, lines):
        return f"diff --git a/{path} b/{path}\n@@ -0,0 +1,{lines} @@\n" + "+line\n" * lines

    shown = diff_listing(added("package-lock.json", 5000) + added("src/cache.ts", 2))["files"]
    assert [(each["path"], each["isLockFile"]) for each in shown] == [
        ("src/cache.ts", False),
        ("package-lock.json", True),
    ]
    assert shown[0]["added"] == 2
