"""The checkpoint in every state that people leave a repository in."""

import os
import subprocess

import pytest

from tests.projects import (
    BROKEN_CART,
    FILES,
    GOOD_CART,
    checkpoint,
    committed,
    gate,
    passes,
    phase,
    planned,
    refusals,
    started,
    state,
)
from tests.support import Repo


def clone(source, folder, *options):
    subprocess.run(["git", "clone", "-q", *options, source.root.as_uri(), folder], check=True)
    return Repo(folder.resolve())


def error_of(result):
    return result.code, result.json["error"]["code"]


def test_earlier_edits_stay_exactly_as_they_were(shop):
    shop.write({"README.md": "staged\n", "shop/private.py": "MINE = 1\n", "diary.txt": "dear diary\n"})
    shop.git("add", "README.md")
    shop.write({"README.md": "staged, then edited\n"})
    before = shop.git("status", "--porcelain")
    assert planned(shop).ok("start")["leftOut"] == ["README.md", "diary.txt", "shop/private.py"]
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert committed(shop) == ["shop/cart.py"]
    assert shop.git("status", "--porcelain") == before
    assert (shop.git("show", ":README.md"), shop.read("README.md")) == ("staged", "staged, then edited\n")
    assert shop.git("worktree", "list").count("\n") == 0


def test_an_edit_made_before_start_cannot_make_the_commands_pass(shop):
    shop.write({"check.py": "print('anything goes')\n"})
    started(shop).write({"shop/cart.py": BROKEN_CART})
    assert refusals(checkpoint(shop), "acceptance") == [("command-failed", None)]


def test_an_earlier_broken_edit_does_not_hold_up_the_phase_and_ignored_files_come_along(shop):
    shop.commit(
        {".gitignore": "data/\n.env\n", "check.py": FILES["check.py"] + "open('data/a'), open('.env')\n"}
    )
    shop.write({"shop/__init__.py": "syntax error(", "data/a": "", ".env": ""})
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)


def test_a_file_with_both_peoples_edits_needs_include(shop):
    shop.write({"shop/cart.py": FILES["shop/cart.py"] + "# mine\n"})
    started(shop).write({"shop/cart.py": GOOD_CART + "# mine\n"})
    assert refusals(checkpoint(shop), "scope") == [("mixed-edits", "shop/cart.py")]
    assert state(shop)[1] == 0
    assert Repo(shop.root / "shop").ok("start", "--include", "cart.py")["included"] == ["shop/cart.py"]
    passes(shop)
    assert shop.git("status", "--porcelain") == ""


def test_an_included_edit_is_judged_like_any_other(shop):
    shop.write({"check.py": "pass\n"})
    planned(shop).ok("start", "--include", "check.py")
    assert refusals(checkpoint(shop), "scope") == [("out-of-scope", "check.py")]


def test_the_person_may_commit_their_earlier_edit_during_the_phase(shop):
    shop.write({"README.md": "mine\n"})
    started(shop).commit()
    shop.write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]


def test_an_earlier_edit_that_vanished_is_kept_under_a_ref(shop):
    shop.write({"shop/private.py": "MINE = 1\n"})
    started(shop).write({"shop/private.py": None, "shop/cart.py": GOOD_CART})
    reply = passes(shop)
    (ref,) = shop.git("for-each-ref", "--format=%(refname)", "refs/keep-coding").split()
    assert shop.saved(ref, "shop/private.py") == "MINE = 1"
    assert ref in reply["nextStep"]


def test_a_version_that_only_the_index_had_is_saved_before_the_commit_replaces_it(shop):
    shop.write({"shop/cart.py": "only staged"})
    shop.git("add", "shop/cart.py")
    shop.write({"shop/cart.py": FILES["shop/cart.py"]})
    started(shop).write({"shop/cart.py": GOOD_CART})
    ref = passes(shop)["nextStep"].split()[-1]
    assert shop.git("show", f"{ref}:shop/cart.py") == "only staged"


def test_commits_made_during_the_phase_are_its_change(shop):
    started(shop).commit({"shop/cart.py": GOOD_CART, "README.md": "outside\n"})
    assert refusals(checkpoint(shop), "scope") == [("out-of-scope", "README.md")]
    shop.commit({"README.md": FILES["README.md"]})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]


def test_a_side_branch_made_here_does_not_launder_an_edit(shop):
    started(shop).git("switch", "-c", "side")
    shop.commit({"check.py": "pass\n"})
    shop.git("switch", "main")
    shop.git("merge", "side")
    assert refusals(checkpoint(shop), "scope") == [("out-of-scope", "check.py")]


@pytest.mark.parametrize("pull", ["--ff-only", "--no-rebase", "--rebase"])
def test_what_a_pull_brings_is_not_the_phases_change(shop, tmp_path, pull):
    mine = clone(shop, tmp_path / "mine")
    if pull != "--ff-only":
        mine.commit({"before.txt": "committed before start\n"})
    started(mine)
    shop.commit({"README.md": "a teammate's\n", "lib/é new.py": "X = 1\n"})
    if pull != "--ff-only":
        mine.commit({"shop/tax.py": "RATE = 20\n"})
    mine.git("pull", "--no-edit", pull)
    mine.write({"shop/cart.py": GOOD_CART})
    assert set(passes(mine)["changedFiles"]) - {"shop/tax.py"} == {"shop/cart.py"}
    assert mine.git("show", "HEAD:README.md") == "a teammate's"


def test_a_colleagues_branch_may_be_merged(shop):
    started(shop).git("switch", "-c", "theirs")
    shop.write({"README.md": "theirs\n"})
    shop.git("-c", "user.email=colleague@example.com", "commit", "-am", "Theirs")
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "--no-edit", "theirs")
    shop.write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]


def test_with_no_commit_yet(repo):
    started(repo, phase(allowedScope=["**"])).write(FILES)
    passes(repo)
    assert committed(repo) == sorted(FILES)
    assert repo.git("status", "--porcelain") == ""
    assert repo.ok("complete")["passed"]


def test_on_a_detached_head(shop):
    shop.git("switch", "--detach")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["commit"] == shop.git("rev-parse", "HEAD") != shop.git("rev-parse", "main")


def test_in_a_linked_worktree_beside_another_project(shop, tmp_path):
    started(shop).git("worktree", "add", "-b", "other", tmp_path / "other")
    other = started(Repo((tmp_path / "other").resolve()))
    other.write({"shop/cart.py": GOOD_CART})
    passes(other)
    assert (state(shop), state(other)) == (("IN_PROGRESS", 0), ("COMPLETED", 0))


def test_a_merge_in_progress_is_refused_at_no_cost(shop):
    shop.git("switch", "-c", "side")
    shop.commit({"README.md": "side\n"})
    shop.git("switch", "main")
    started(shop).git("merge", "--no-ff", "--no-commit", "side")
    assert error_of(checkpoint(shop)) == (1, "git-busy")
    assert state(shop) == ("IN_PROGRESS", 0)


def test_without_an_identity(shop):
    shop.git("config", "--global", "--unset", "user.email")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert error_of(checkpoint(shop)) == (3, "no-git-identity")
    assert shop.cli("doctor").code == 1


def test_somebody_elses_index_lock_is_reported_and_left(shop):
    started(shop).write({"shop/cart.py": GOOD_CART, ".git/index.lock": ""})
    assert error_of(checkpoint(shop)) == (4, "index-locked")
    (shop.root / ".git/index.lock").unlink()
    passes(shop)


def test_a_branch_that_moves_while_the_gates_run_is_not_overwritten(shop):
    shop.commit(
        {
            "check.py": "import os; os.system('git -c user.name=a -c user.email=a@b commit --allow-empty -m Meanwhile')"
        }
    )
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert error_of(checkpoint(shop)) == (4, "branch-moved")
    assert (shop.git("log", "-1", "--format=%s"), state(shop)) == ("Meanwhile", ("IN_PROGRESS", 0))
    assert not (shop.root / ".git/index.lock").exists()


def test_odd_names_modes_links_and_renames(shop):
    shop.commit({"shop/old.py": "OLD = 1\n", "shop/run.sh": "#!/bin/sh\n", "shop/thing": "a file\n"})
    started(shop).git("mv", "shop/old.py", "shop/new.py")
    odd = ["shop/with space.txt", "shop/new\nline.txt", "shop/crème.txt", "shop/[x]*.txt", "shop/-dash"]
    shop.write({"shop/thing": None} | {"shop/thing/inside": "now a folder"} | dict.fromkeys(odd, "text"))
    (shop.root / "shop/run.sh").chmod(0o755)
    (shop.root / "shop/link").symlink_to("new.py")
    passes(shop)
    assert set(committed(shop)) >= {*odd, "shop/old.py", "shop/new.py", "shop/link", "shop/thing/inside"}
    assert shop.git("ls-tree", "HEAD", "shop/run.sh").startswith("100755")
    assert shop.git("status", "--porcelain") == ""


def test_a_name_that_is_not_utf8(shop):
    started(shop)
    name = os.fsdecode(b"caf\xe9.txt")
    shop.write({name: "outside"})
    assert refusals(checkpoint(shop), "scope")[0][0] == "out-of-scope"
    shop.write({name: None, f"shop/{name}": "inside"})
    passes(shop)
    assert shop.git("status", "--porcelain") == ""


def test_an_edit_in_the_same_second_and_of_the_same_size_is_seen(shop):
    started(shop)
    cart = shop.root / "shop/cart.py"
    before = cart.stat()
    cart.write_text(FILES["shop/cart.py"].replace("sum", "len"))
    os.utime(cart, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert refusals(checkpoint(shop), "acceptance") == [("command-failed", None)]


def test_with_autocrlf_and_ignored_evidence(shop):
    shop.git("config", "core.autocrlf", "true")
    shop.commit({".gitignore": "evidence/\n*.txt\n"})
    started(shop, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART.replace("\n", "\r\n").encode()})
    passes(shop)
    assert b"\r" not in subprocess.check_output(["git", "show", "HEAD:shop/cart.py"], cwd=shop.root)
    assert "claim-parts/" in shop.git("ls-tree", "-r", "--name-only", "HEAD")
    shop.ok("start")
    shop.write({"shop/tax.py": "RATE = 20\n"})
    passes(shop)
    assert shop.git("status", "--porcelain") == ""


def test_a_graph_folder_of_source_code_and_the_originals_database_are_left_alone(shop):
    shop.commit({"graph/__init__.py": "", "evidence/notes.py": ""})
    shop.write({".keep-coding/state.db": "the original's"})
    started(shop, phase(allowedScope=["graph/**", "evidence/**"])).write(
        {"graph/walk.py": "X = 1\n", "evidence/b.py": ""}
    )
    assert passes(shop)["changedFiles"] == ["evidence/b.py", "graph/walk.py"]
    assert "state.db" not in shop.git("ls-files")
    assert shop.read(".keep-coding/state.db") == "the original's"


def test_a_graph_at_the_root_gets_the_claims_and_stays_out_of_the_code_tree(shop):
    shop.ok("claims", "init", "--at-root")
    shop.commit()
    started(shop).write({"shop/cart.py": GOOD_CART})
    reply = passes(shop)
    assert "graph/claims.json" in committed(shop)
    assert "graph/" not in shop.git("ls-tree", "-r", "--name-only", reply["codeTree"])
    assert shop.cli("claims", "doctor").code == 0


def test_in_a_shallow_and_sparse_clone(shop, tmp_path):
    shop.commit({"far/away.py": "X = 1\n"})
    mine = clone(shop, tmp_path / "mine", "--depth", "1", "--sparse")
    mine.git("sparse-checkout", "set", "shop")
    started(mine, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART})
    passes(mine)
    mine.git("sparse-checkout", "reapply")
    mine.ok("start")
    mine.write({"shop/tax.py": "RATE = 20\n"})
    passes(mine)
    assert committed(mine) == ["shop/tax.py"]
    assert mine.git("show", "HEAD:far/away.py") == "X = 1"
    assert (mine.git("status", "--porcelain"), (mine.root / "far").exists()) == ("", False)
    mine.git("sparse-checkout", "disable")
    assert mine.cli("claims", "doctor").code == 0


@pytest.fixture
def with_submodule(shop, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"value.txt": "good"})
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor")
    shop.commit({"check.py": FILES["check.py"] + "assert open('vendor/value.txt').read() == 'good'\n"})
    return shop


def test_an_edit_inside_a_submodule_is_refused(with_submodule):
    started(with_submodule).write({"shop/cart.py": GOOD_CART, "vendor/value.txt": "edited"})
    assert refusals(checkpoint(with_submodule), "scope") == [("submodule-edited", "vendor")]
    with_submodule.write({"vendor/value.txt": "good"})
    passes(with_submodule)


def test_an_earlier_edit_inside_a_submodule_is_not_what_gets_tested(with_submodule):
    with_submodule.write({"vendor/value.txt": "edited"})
    started(with_submodule).write({"shop/cart.py": GOOD_CART})
    passes(with_submodule)
    assert with_submodule.read("vendor/value.txt") == "edited"


def test_commits_are_signed_where_the_person_signs(shop, tmp_path):
    signer = tmp_path / "signer"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\nsigned\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    shop.git("config", "commit.gpgsign", "true")
    shop.git("config", "gpg.program", "false")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert error_of(checkpoint(shop)) == (4, "git-failed")
    assert state(shop) == ("IN_PROGRESS", 0)
    shop.git("config", "gpg.program", signer)
    passes(shop)
    assert "gpgsig" in shop.git("cat-file", "commit", "HEAD")


def test_a_formatter_gets_a_second_run_and_its_result_is_committed(shop):
    shop.commit(
        {
            "format.py": "p = 'shop/cart.py'; text = open(p).read(); open(p, 'w').write(text.replace('  # x', ''))"
        }
    )
    for earlier_edit in (False, True):
        shop.write({"shop/private.py": "X = 1"} if earlier_edit else {})
        started(shop, phase(acceptanceCommands=["python -S format.py", "python -S check.py"]))
        shop.write({"shop/cart.py": f"{GOOD_CART}Y = {earlier_edit}  # x\n"})
        passes(shop)
        assert (
            shop.git("show", "HEAD:shop/cart.py") + "\n"
            == shop.read("shop/cart.py")
            == f"{GOOD_CART}Y = {earlier_edit}\n"
        )
        shop.ok("abandon", "--yes")


def test_code_that_changes_on_every_run_is_refused(shop):
    shop.commit({"check.py": FILES["check.py"] + "open('shop/cart.py', 'a').write('# more\\n')\n"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert refusals(checkpoint(shop), "acceptance") == [("tree-keeps-changing", "shop/cart.py")]


def test_a_fresh_report_on_every_run_is_left_out_and_a_generated_file_is_committed(shop):
    shop.commit({"check.py": "import time\nopen('shop/report.txt', 'w').write(str(time.time_ns()))\n"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert [each["code"] for each in gate(passes(shop), "scope")["findings"]] == ["command-output"]
    assert committed(shop) == ["shop/cart.py"]

    shop.ok("abandon", "--yes")
    shop.commit({"shop/report.txt": None, "check.py": "open('shop/generated.lock', 'w').write('pinned')\n"})
    started(shop).write({"shop/tax.py": "RATE = 20\n"})
    assert passes(shop)["changedFiles"] == ["shop/generated.lock", "shop/tax.py"]


def test_a_report_left_by_an_earlier_run_holds_nothing_up(shop):
    shop.commit({"check.py": "import time\nopen('shop/report.xml', 'w').write(str(time.time_ns()))\n"})
    started(shop).write({"shop/cart.py": GOOD_CART, "shop/report.xml": "from a run by hand"})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]
    shop.write({"shop/report.xml": None})
    assert shop.ok("complete")["passed"]
    assert "report.xml" not in shop.git("ls-files")


def test_a_private_file_stays_the_persons_when_its_ignore_rule_goes(shop):
    shop.commit({".gitignore": ".env\ndata/\n"})
    shop.write({".env": "mine", "data/db.csv": "mine"})
    started(shop, phase(allowedScope=["**"])).write({".gitignore": "*.log\n"})
    assert shop.ok("restore", "cart")["restored"] == [".gitignore"]
    shop.write({".gitignore": "*.log\n"})
    assert shop.ok("checkpoint", "--dry-run")["changedFiles"] == [".gitignore"]
    shop.ok("start", "--include", "data/db.csv")
    assert passes(shop)["changedFiles"] == [".gitignore", "data/db.csv"]
    assert shop.read(".env") == "mine"


def test_an_earlier_edit_stays_the_persons_through_a_pull_of_the_same_file(shop, tmp_path):
    shop.commit({"notes.md": "1\n2\n3\n4\n5\n"})
    mine = clone(shop, tmp_path / "mine")
    mine.write({"notes.md": "1\n2\n3\n4\nmine\n"})
    started(mine)
    shop.commit({"notes.md": "theirs\n2\n3\n4\n5\n"})
    mine.git("pull", "--rebase", "--autostash")
    assert mine.ok("restore", "cart")["restored"] == []
    mine.write({"shop/cart.py": GOOD_CART})
    assert passes(mine)["changedFiles"] == ["shop/cart.py"]
    assert mine.read("notes.md") == "theirs\n2\n3\n4\nmine\n"


def test_abandoning_saves_an_earlier_edit_that_the_agent_reverted(shop):
    shop.write({"README.md": "mine"})
    started(shop).git("restore", "README.md")
    ref = shop.ok("abandon", "--yes")["nextStep"].split()[-1]
    assert shop.git("show", f"{ref}:README.md") == "mine"


def test_a_nested_repository_with_no_commit_is_passed_over(shop):
    Repo.create(shop.root / "scratch[1]")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert passes(shop)["changedFiles"] == ["shop/cart.py"]
