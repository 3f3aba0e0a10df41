import pytest

from tests.hooked import FILES, Session, begin

USERS_WORK = {"docs/guide.md": "Edited\n", "draft é.txt": "New\n", "notes/ideas.md": "Ignored\n"}
PHASES_WORK = {"src/app.py": "STATE = 'ready'\n", "src/new.py": "", "build/out.js": "", "stray.txt": ""}


def working(repo, users_work):
    repo.commit({**FILES, ".gitignore": "notes/\nbuild/\nnode_modules/\n"})
    repo.commit({"docs/more.md": ""})
    begin(repo, start=False).write({**users_work, "node_modules/left-pad/index.js": ""})
    repo.ok("start")
    repo.write(PHASES_WORK)
    return Session(repo)


def test_a_command_that_would_destroy_the_users_work_is_denied_and_names_it(repo):
    session = working(repo, USERS_WORK)
    for command, lost in {
        "git clean -fd": "draft é.txt",
        "git clean -Xdf": "notes/",
        "cd src && git -C .. clean --force -x -- notes": "notes/",
        "git reset --hard": "docs/guide.md",
        "git checkout .": "docs/guide.md",
        "git checkout HEAD -- docs": "docs/guide.md",
        "git checkout -f main": "docs/guide.md",
        "sh -c 'git restore -SW docs/guide.md'": "docs/guide.md",
        "git switch --discard-changes -c other": "docs/guide.md",
        "git stash -u && git stash drop": "docs/guide.md",
        "git rm -rf docs": "docs/guide.md",
        "rm -rf *": "notes/",
        "rm notes/ideas.md": "notes/ideas.md",
        "find docs -type f -delete": "docs/guide.md",
        "rm -rf .git": "the repository",
        "git clean -f stray.*": "stray.txt",
    }.items():
        assert lost in (session.shell(command) or "").partition("would destroy")[2], command


def test_dry_runs_and_undoing_the_phases_own_edits_are_allowed(repo):
    session = working(repo, USERS_WORK)
    for command in (
        *("git clean -ndx", "git clean --dry-run -fd", "git clean -fd src", "git clean -fdX -- build"),
        *("git checkout -- src/app.py", "git restore src", "git restore --staged .", "git checkout -b other"),
        *("git reset", "git stash", "git stash pop", "rm -rf src build node_modules stray.txt check.py"),
        *("git commit -m 'Never git reset --hard'", "rm -rf /nowhere/else", "git clean -f stray.txt"),
    ):
        assert session.shell(command) is None, command
    repo.ok("pause", "--yes")
    assert session.shell("git clean -fdx") is None


def test_everything_may_be_undone_where_all_of_it_is_the_phases(repo):
    session = working(repo, {})
    repo.write({"stray.txt": None})
    assert session.shell("git reset --hard && git clean -fdx") is None
    assert "1 commit that no other branch has" in session.shell("git reset --hard HEAD~1")
    repo.commit()
    assert session.shell("git reset --hard HEAD~1") is None


@pytest.mark.parametrize("command", ["git stash drop", "git stash drop stash@{0}", "git stash clear"])
def test_the_users_stash_is_kept(repo, command):
    repo.commit(FILES)
    repo.write({"src/app.py": "Mine\n"})
    repo.git("stash")
    assert "would destroy stash@{0}" in Session(begin(repo)).shell(command)


def test_between_phases_all_uncommitted_work_is_the_users(repo):
    session = Session(begin(repo, start=False))
    repo.git("switch", "-qc", "idea")
    repo.commit({"idea.txt": ""})
    repo.git("switch", "-q", "main")
    repo.write({"src/app.py": "Mine\n", "plan.json": "{}"})
    assert "would destroy src/app.py" in session.shell("git checkout -- src/app.py")
    assert "1 commit" in session.shell("git branch -D idea")
    repo.git("worktree", "add", "-q", "../other", "idea")
    assert session.shell("git worktree remove --force ../other") is None
    repo.write({"../other/mine.txt": ""})
    assert "other/mine.txt" in session.shell("git worktree remove --force ../other")
    assert session.shell("rm plan.json") is None
