import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.errors import OperationalError
from keepcoding.system.documents.marked_blocks import cut_block, markers, put_block

START, END = markers("ours")
PAGES = st.builds(
    str.join, st.sampled_from(["\n", "\r\n"]), st.lists(st.sampled_from(["", "# Title", "text"]))
)


@given(PAGES)
def test_cutting_undoes_putting_and_putting_again_replaces(page):
    once = put_block(page, "ours", "one\ntwo")
    assert all(marker in once for marker in markers("ours"))
    assert cut_block(once, "ours") == cut_block(page, "ours") == page
    assert put_block(put_block(page, "ours", "old"), "ours", "one\ntwo") == once
    assert once.count("\r\n") in (0, once.count("\n"))


@given(PAGES, st.permutations("abc"))
def test_blocks_can_be_cut_in_any_order(page, order):
    text = page
    for name in "abc":
        text = put_block(text, name, name)
    for name in order:
        text = cut_block(text, name)
    assert text == page


def test_text_added_after_the_block_stays_apart():
    assert cut_block(put_block("above\n", "ours", "x") + "below\n", "ours") == "above\n\nbelow\n"


@pytest.mark.parametrize(
    ("text", "fault"), [(START, "unpaired"), (END + START, "reversed"), ((START + END) * 2, "repeated")]
)
def test_broken_markers_are_refused(text, fault):
    with pytest.raises(OperationalError, match=f"AGENTS.md has {fault} markers"):
        put_block(text, "ours", "x", "AGENTS.md")
