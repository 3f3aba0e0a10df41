"""What the user edits or commits during a phase is theirs, and nothing of theirs is lost or pushed."""

import subprocess
import time

import pytest

from tests.hooked import Session
from tests.projects import (
    FILES,
    GOOD_CART,
    checkpoint,
    committed,
    gate,
    passes,
    phase,
    refusals,
    started,
    state,
)
from tests.support import Repo

NOTES = "".join(f"LINE_{number} = {number}\n" for number in range(20))


@pytest.fixture
def working(shop):
    shop.commit({"notes.py": NOTES, "shop/notes.py": NOTES})
    started(shop).write({"shop/cart.py": GOOD_CART})
    return shop


def while_paused(repo, act):
    repo.ok("pause", "--yes")
    act()
    repo.ok("unpause", "--yes")


def between_turns(repo, act):
    session = Session(repo)
    session.stop()
    act()
    time.sleep(0.02)  # file times are coarse
    session.prompt()
    time.sleep(0.02)


def run_recover(repo, result, path):
    findings = (each for one in result.json["gates"] for each in one["findings"])
    command = next(each["recover"] for each in findings if each.get("path") == path)
    subprocess.run(command, shell=True, cwd=repo.root / "shop", check=True)


def mirrored(repo, tmp_path):
    """Return the content of every object that `git push --mirror` sends."""
    remote = Repo(tmp_path / "mirror.git")
    repo.git("init", "-q", "--bare", remote.root)
    repo.git("push", "-q", "--mirror", remote.root)
    return subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=remote.root)


@pytest.mark.parametrize("meanwhile", [while_paused, between_turns])
class TestWhereWeCanTell:
    def test_edits_inside_and_outside_the_scope_stay_uncommitted(self, working, meanwhile):
        edits = {"notes.py": "MINE = 1\n", "shop/notes.py": "MINE = 2\n", "new.py": "", "README.md": None}
        meanwhile(working, lambda: working.write(edits))
        passes(working)
        assert committed(working) == ["shop/cart.py"]
        assert {line[3:] for line in working.git("status", "--porcelain").splitlines()} == set(edits)

    def test_a_commit_that_sweeps_up_the_agents_edit_does_not_excuse_it(self, working, meanwhile):
        working.write({"check.py": ""})
        meanwhile(working, lambda: working.commit({"README.md": "# Typo fixed\n"}))
        assert refusals(checkpoint(working), "scope") == [("out-of-scope", "check.py")]
        working.write({"check.py": FILES["check.py"]})
        assert passes(working)["changedFiles"] == ["shop/cart.py"]
        assert working.ok("complete")["passed"] and working.ok("verify")["passed"]

    def test_the_agents_later_edit_of_the_same_file_is_its_own(self, working, meanwhile):
        meanwhile(working, lambda: working.write({"notes.py": "MINE = 1\n"}))
        checkpoint(working, "--dry-run")
        working.write({"notes.py": "MINE = 1\nAGENTS = 2\n"})
        assert refusals(checkpoint(working), "scope") == [("out-of-scope", "notes.py")]

    def test_restore_keeps_them(self, working, meanwhile):
        meanwhile(working, lambda: working.write({"notes.py": "MINE = 1\n"}))
        assert working.ok("restore", "cart")["restored"] == ["shop/cart.py"]
        assert working.read("notes.py") == "MINE = 1\n"


def test_of_a_file_that_both_changed_only_the_phases_lines_are_committed(working):
    agents = NOTES.replace("LINE_1 = 1", "LINE_1 = 'agent'")
    both = agents.replace("LINE_18 = 18", "LINE_18 = 'user'")
    working.write({"shop/notes.py": agents})
    while_paused(working, lambda: working.write({"shop/notes.py": both}))
    passes(working)
    assert (working.git("show", "HEAD:shop/notes.py") + "\n", working.read("shop/notes.py")) == (agents, both)


def test_a_tool_call_after_a_stop_means_that_the_agent_is_still_at_work(working):
    session = Session(working)
    session.stop()
    session.shell("echo > notes.py")
    working.write({"notes.py": "\n"})
    time.sleep(0.02)
    session.prompt()
    assert refusals(checkpoint(working), "scope") == [("out-of-scope", "notes.py")]


@pytest.mark.parametrize(
    ("path", "content"), [("notes.py", "MINE = 1\n"), ("it's [new].py", "MINE = 1\n"), ("notes.py", None)]
)
def test_where_we_cannot_tell_the_refusal_is_free_and_the_file_can_be_recovered(working, path, content):
    working.write({path: content})
    result = checkpoint(working)
    assert "ask before you undo it" in gate(result, "scope")["findings"][0]["message"]
    assert state(working) == ("IN_PROGRESS", 0)

    working.git("checkout", "--", "notes.py")
    working.git("clean", "-qf")
    passes(working)
    working.git("reflog", "expire", "--expire=now", "--all")
    working.git("gc", "-q", "--prune=now")
    run_recover(working, result, path)
    assert (working.read(path) if (working.root / path).exists() else None) == content


def test_the_operator_can_leave_out_an_edit_a_commit_and_a_folder(working):
    working.write({"notes.py": "MINE = 1\n", "drafts/a.py": "", "README.md": "# Mine\n"})
    working.git("commit", "-qm", "Mine", "README.md")
    assert working.cli("leave-out", "notes.py").code == 2  # it asks first
    assert (
        working.cli("leave-out", "nots.py", "--yes", "--json").json["error"]["code"] == "nothing-to-leave-out"
    )
    reply = working.ok("leave-out", "notes.py", "drafts", "*.md", "--yes")
    assert reply["leftOut"] == ["README.md", "drafts/a.py", "notes.py"]
    assert passes(working)["changedFiles"] == ["shop/cart.py"]


def test_an_agent_may_not_leave_anything_out(working):
    assert "operator's command" in Session(working).shell("keep-coding leave-out check.py --yes")


def test_a_save_during_the_tests_is_not_blamed_on_them(shop):
    # The check stands in for the user: it writes to the real work tree, wherever it runs.
    shop.commit(
        {"notes.py": "", "slow.py": f"open({str(shop.root / 'notes.py')!r}, 'a').write('# typing\\n')"}
    )
    started(shop, phase(acceptanceCommands=["python -S slow.py"])).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert (committed(shop), shop.git("status", "--porcelain")) == (["shop/cart.py"], " M notes.py")


def test_no_push_sends_an_untracked_file_or_a_secret(shop, tmp_path):
    token = "ghp_" + "k3Jd9sLq0PzX7vB2nM5cR8tY1wE4uI6oA0Gh"
    shop.write({"private.txt": "before start"})
    started(shop).write(
        {"later.txt": "refused", "shop/new.py": "'restored'", "README.md": f"key = {token}\n"}
    )
    checkpoint(shop)
    shop.write({"README.md": FILES["README.md"]})
    ref = shop.ok("restore", "cart")["ref"]
    assert shop.git("show", f"{ref}:shop/new.py") == "'restored'"
    sent = mirrored(shop, tmp_path)
    assert b"# Shop" in sent
    assert [
        text for text in (b"before start", b"refused\n", b"'restored'", token.encode()) if text in sent
    ] == []


def test_a_baseline_survives_garbage_collection_and_goes_with_its_phase(shop):
    shop.write({"private.py": "MINE = 1\n"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    shop.git("gc", "-q", "--prune=now")
    passes(shop)
    assert list(shop.root.glob(".git/objects/pack/*.keep")) == []


class TestAFileThatWasIgnoredAtStart:
    @pytest.fixture
    def unignored(self, shop):
        shop.commit({".gitignore": "shop/data/\n"})
        shop.write({"shop/data/people.csv": "Ann", "shop/data/keys.py": "KEY = 1"})
        later = phase("later", dependencies=["cart"])
        started(shop, phase(allowedScope=["**"]), later)
        written = {
            "shop/data/people.csv": "Ann, Bob",
            "shop/data/keys.py": "KEY = 2",
            "shop/data/new.csv": "Cy",
        }
        shop.write({".gitignore": "", **written})
        return shop

    def test_is_never_committed_though_new_source_code_beside_it_is(self, unignored):
        unignored.write({"shop/data/loader.py": ""})
        passes(unignored)
        assert committed(unignored) == [".gitignore", "shop/data/loader.py"]
        unignored.ok("start")
        unignored.write({"shop/data/people.csv": "Ann, Bob, Di", "shop/cart.py": GOOD_CART})
        assert passes(unignored)["changedFiles"] == ["shop/cart.py"]

    def test_is_refused_in_the_agents_own_commit(self, unignored):
        unignored.commit()
        assert ("ignored-file-committed", "shop/data/people.csv") in refusals(checkpoint(unignored), "scope")


@pytest.mark.parametrize("has_a_commit", [True, False])
def test_a_nested_repository_is_refused(working, has_a_commit):
    library = Repo.create(working.root / "shop/vendor")
    library.commit({"money.py": ""}) if has_a_commit else library.write({"money.py": ""})
    assert refusals(checkpoint(working), "scope") == [("nested-repository", "shop/vendor")]


def test_a_declared_submodule_is_not(shop, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"money.py": ""})
    started(shop, phase(allowedScope=["**"]))
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor")
    assert passes(shop)["changedFiles"] == [".gitmodules", "vendor"]


class TestRestore:
    def test_moves_ignored_files_out_of_the_way(self, shop):
        shop.commit({".gitignore": "*.db\n", "shop/store": "a file"})
        started(shop).write({"shop/store": None})
        shop.write({"shop/store/a.py": "", "shop/store/orders.db": "500 orders"})
        (moved,) = shop.ok("restore", "cart")["movedAside"]
        assert (shop.read("shop/store"), shop.read(f"{moved}/orders.db")) == ("a file", "500 orders")

    def test_keeps_what_a_clean_filter_hides(self, shop, tmp_path):
        shop.git("config", "filter.strip.clean", "sed /^OUTPUT/d")
        shop.commit({".gitattributes": "*.nb filter=strip\n", "shop/study.nb": "cell 1\nOUTPUT at start\n"})
        started(shop).write({"shop/study.nb": "cell 2\nOUTPUT since\n"})
        ref = shop.ok("restore", "cart")["ref"]
        assert shop.read("shop/study.nb") == "cell 1\nOUTPUT at start\n"
        assert shop.git("show", f"{ref}:shop/study.nb") == "cell 2\nOUTPUT since"
        assert b"OUTPUT" not in mirrored(shop, tmp_path)
