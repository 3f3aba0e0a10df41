"""Task lists as people paste and type them."""

import json

import pytest

from keepcoding.workflow.plans.importing.markdown import read_markdown


def tasks_in(text):
    return [
        (task.text, task.status == "done") for group in read_markdown(text).groups for task in group.tasks
    ]


@pytest.mark.parametrize(
    ("line", "done"),
    [
        ("-\xa0[\xa0]\xa0Add\xa0tax", False),
        ("\u200b- [ ] Add tax", False),
        ("\x1b[32m- [ ] Add tax\x1b[0m", False),
        ("-[ ] Add tax", False),
        ("• [ ] Add tax", False),
        ("[ ] Add tax", False),
        ("☐ Add tax", False),
        ("- [  ] Add tax", False),
        ("- [x ] Add tax", True),
        ("- [✔️] Add tax", True),
        ("2.[X] Add tax", True),
        ("- ☑ Add tax", True),
    ],
)
def test_what_looks_like_a_task_is_one(line, done):
    assert tasks_in(f"- [ ] First\n\n{line}\n") == [("First", False), ("Add tax", done)]


def test_a_link_is_no_task():
    assert tasks_in("- [ ] First\n\n[x](https://example.com)\n\n[x]: y\n") == [("First", False)]


def test_a_heading_may_have_no_break_spaces():
    assert read_markdown("#\xa0The\xa0shop\n- [ ] First\n").title == "The shop"


def test_a_task_that_mentions_a_comment_hides_no_other():
    lines = ["Escape `<!--`", "Escape `-->`", "Allow <!-- in titles", "Ship"]
    text = "".join(f"- [ ] {line}\n" for line in lines) + "<!--\n- [ ] Dropped\n-->\n"
    assert tasks_in(text) == [(line, False) for line in lines]


def test_boxes_in_tables_and_quotations_are_said_to_be_left_out():
    read = read_markdown("- [ ] First\n\n| [ ] | Second |\n\n> - [ ] Third\n")
    assert [note.partition(": ")[2] for note in read.left_out] == ["| [ ] | Second |", "> - [ ] Third"]


def dependencies(repo, *tasks):
    reply = repo.ok("plan", "import", "-", stdin=json.dumps({"tasks": tasks}))
    return {phase["id"]: phase["dependencies"] for phase in reply["plan"]["phases"]}


def test_ids_and_statuses_are_read_in_any_spelling(shop):
    assert dependencies(
        shop,
        {"id": 1.0, "title": "Cart"},
        {"id": "1.5", "title": "Tax"},
        {"id": 2, "title": "Old", "status": "Done."},
        {"id": 3, "title": "Bill", "dependencies": [" 1", 1.5, 2.0]},
    ) == {"cart": [], "tax": [], "bill": ["cart", "tax"]}


def test_tasks_that_share_an_id_keep_their_own_dependencies(shop):
    assert dependencies(
        shop,
        {"id": 1, "title": "Cart"},
        {"id": 2, "title": "Tax", "dependencies": [1]},
        {"id": 2, "title": "Docs"},
        {"id": 3, "title": "Bill", "dependencies": [2]},
    ) == {"cart": [], "tax": ["cart"], "docs": [], "bill": ["tax", "docs"]}
