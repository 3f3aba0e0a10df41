import sqlite3
import sys
from contextlib import closing

import pytest

from keepcoding.domain.playbook import Lesson
from keepcoding.workflow.knowledge import playbook_file
from tests.projects import CHECK, FILES, GOOD_CART, passes, phase, planned, started
from tests.support import Repo

SECRET = "ghp_" + "k3Zq8Lm2Xv9Rt5Wn7Yb1Hc4Jd6Fg0Ps2Ae8U"
COUNTING = phase(title="Count the items", goal="Add count() to the cart")


@pytest.fixture
def other(tmp_path):
    repo = Repo.create(tmp_path / "other")
    repo.commit(FILES)
    return repo


def work(repo, **contract):
    started(repo, COUNTING, **contract)
    repo.ok("failure", "Counting with a loop is slow")
    name = repo.ok("assume", "add", "Items are unique", "--confidence", "0.9")["id"]
    repo.ok("assume", "invalidate", name, "--cause", "A cart can count one item twice")
    repo.write({"shop/cart.py": GOOD_CART})
    passes(repo)


def suggested(repo, *words):
    return repo.ok("playbook", "suggest", *words)["suggestions"]


def test_a_later_project_is_offered_what_an_earlier_one_learned(shop, other):
    work(shop, playbookOptIn=True)

    found = {each["kind"]: each for each in suggested(other, "counted", "items")}

    assert found["failure"]["title"] == "Counting with a loop is slow"
    assert found["anti-pattern"]["detail"] == "A cart can count one item twice"
    assert found["phase"]["template"] == COUNTING
    assert f"Checks: {CHECK}" in other.cli("playbook", "suggest", "count").out
    brief = started(other, found["phase"]["template"], playbookOptIn=True).ok("context")["context"]
    assert all(words in brief for words in ("A similar phase", "Failed before", "Wrongly assumed before"))
    assert sys.platform == "win32" or playbook_file.location().stat().st_mode & 0o077 == 0


def test_a_project_that_has_not_opted_in_neither_gives_nor_takes(shop):
    work(shop)

    assert shop.cli("playbook", "remember", "--json").json["error"]["code"] == "playbook-off"
    assert not playbook_file.location().exists()
    playbook_file.add_lessons([Lesson.of("failure", "Counting is slow", "")], "another")
    assert "has not opted in" in shop.cli("playbook", "suggest", "counting").out
    shop.ok("start", "cart", "--reopen")
    assert "Counting is slow" not in shop.ok("context")["context"]


def test_remembering_twice_keeps_one_entry_and_forgetting_leaves_no_trace(shop):
    planned(shop, phase(goal="Sort the zebras"), playbookOptIn=True)
    assert suggested(shop, "zebra") == []
    assert shop.cli("playbook", "forget", "pb-0").code == shop.cli("playbook", "remember").code == 1

    name = shop.ok("playbook", "remember", "cart")["lesson"]["id"]
    shop.ok("start")
    assert name in shop.cli("playbook", "remember").out
    assert [each["id"] for each in suggested(shop, "zebra")] == [name]

    shop.ok("playbook", "forget", name)
    assert b"zebra" not in playbook_file.location().read_bytes()
    assert shop.cli("playbook", "forget", name, "--json").json["error"]["code"] == "unknown-entry"


def test_no_secret_file_content_or_private_path_is_kept(shop):
    goal = "Write the counter ```python\nFENCED = 1\n``` in `shop/cart.py`\nPASTED = 2"
    commands = [CHECK, "python -S -c 'import shop; INLINE = 3'"]
    started(shop, phase(goal=goal, acceptanceCommands=commands), playbookOptIn=True)
    shop.ok("failure", f"{shop.root}/a.py refused {SECRET} at `{'QUOTED = 4; ' * 9}`\nOUTPUT")
    shop.ok("failure", "```\nONLYCODE\n```")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)

    stored = playbook_file.location().read_bytes().decode(errors="replace").lower()

    assert "write the counter … in `shop/cart.py`" in stored and "./a.py refused" in stored
    private = (
        SECRET,
        str(shop.root),
        "FENCED",
        "PASTED",
        "INLINE",
        "QUOTED",
        "OUTPUT",
        "ONLYCODE",
        "len(prices)",
    )
    assert [each for each in private if each.lower() in stored] == []


def test_the_best_match_comes_first_and_a_query_is_only_text(repo, monkeypatch):
    monkeypatch.setattr(playbook_file, "MAX_LESSONS", 4)
    titles = ["The oldest database migration", "Database migrations", "Database backup", "Fonts", "支付失败"]
    playbook_file.add_lessons([Lesson.of("failure", title, "") for title in titles], "another")

    assert [each["title"] for each in suggested(repo, "migrate the database")] == titles[1:3]
    assert len(suggested(repo, "database", "--limit", "1")) == len(suggested(repo, "支付")) == 1
    assert suggested(repo, 'title:" OR NEAR(* ^') == suggested(repo, "?!") == []


@pytest.mark.parametrize("code", ["playbook-unusable", "newer-playbook"])
def test_a_playbook_that_cannot_be_used_is_left_alone_and_holds_up_no_work(shop, tmp_path, monkeypatch, code):
    path = tmp_path / "playbook.db"
    monkeypatch.setenv("KEEP_CODING_PLAYBOOK_PATH", str(path))
    if code == "newer-playbook":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 2")
    else:
        path.write_text("not a database" * 100)
    before = path.read_bytes()

    work(shop, playbookOptIn=True)

    result = shop.cli("playbook", "suggest", "cart", "--json")
    exit_code = 3 if code == "newer-playbook" else 4
    assert (result.code, result.json["error"]["code"], path.read_bytes()) == (exit_code, code, before)
