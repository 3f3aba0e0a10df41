import json
from dataclasses import replace

import pytest

from keepcoding.gates import scope
from keepcoding.gates.workspace import Write
from keepcoding.git.repository import Change
from tests.gate_contexts import context_of, places
from tests.projects import FILES, GOOD_CART, checkpoint, committed, passes, phase, refusals, started, state

HOOKS = json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "keep-coding hook Stop"}]}]}})


def hide_with(flag):
    return lambda repo: (repo.git("update-index", flag, "README.md"), repo.write({"README.md": "hidden\n"}))


def writing(files):
    return lambda repo: repo.write(files)


@pytest.mark.parametrize(
    ("act", "code", "path"),
    [
        (writing({"README.md": "edited\n"}), "out-of-scope", "README.md"),
        (writing({"README.md": None}), "out-of-scope", "README.md"),
        (writing({"shopping/.hidden": ""}), "out-of-scope", "shopping/.hidden"),
        (lambda repo: repo.git("mv", "README.md", "shop/README.md"), "out-of-scope", "README.md"),
        (lambda repo: repo.git("mv", "shop/__init__.py", "init.py"), "out-of-scope", "init.py"),
        (lambda repo: (repo.root / "check.py").chmod(0o755), "out-of-scope", "check.py"),
        (
            lambda repo: (repo.root / "shop/out").symlink_to("../../elsewhere"),
            "link-leaves-repository",
            "shop/out",
        ),
        (hide_with("--assume-unchanged"), "out-of-scope", "README.md"),
        (hide_with("--skip-worktree"), "out-of-scope", "README.md"),
        (writing({".git/info/exclude": "notes.cfg\n", "notes.cfg": ""}), "hidden-by-ignore", "notes.cfg"),
        (writing({".gitignore": "lib/\n", "lib/x.py": ""}), "hidden-by-ignore", "lib/"),
        (writing({"lib/.gitignore": "*\n", "lib/x.py": ""}), "hidden-by-ignore", "lib/x.py"),
        (
            writing({".keep-coding/projects/p/receipts/1.json": "{}"}),
            "own-file-edited",
            ".keep-coding/projects/p/receipts/1.json",
        ),
        (writing({".keep-coding/evidence/x.py": ""}), "own-file-edited", ".keep-coding/evidence/x.py"),
    ],
)
def test_a_change_outside_the_scope_is_refused_however_it_was_made(shop, act, code, path):
    started(shop, phase(allowedScope=["shop/**", ".gitignore"])).write({"shop/cart.py": GOOD_CART})
    act(shop)
    assert (code, path) in refusals(checkpoint(shop), "scope")
    may_be_the_users = code in ("out-of-scope", "hidden-by-ignore")
    assert state(shop) == (("IN_PROGRESS", 0) if may_be_the_users else ("FAILED", 1))


def test_a_write_through_a_link_is_judged_where_it_lands(shop):
    started(shop)
    (shop.root / "shop/readme").symlink_to("../README.md")
    shop.write({"shop/readme": "edited\n"})
    assert refusals(checkpoint(shop), "scope") == [("out-of-scope", "README.md")]


def test_a_file_written_by_a_command_is_caught_before_the_next_command(shop):
    shop.commit({"make.py": "open('stray.txt', 'w')", "clean.py": "import os; os.remove('stray.txt')"})
    started(shop, phase(acceptanceCommands=["python -S make.py", "python -S clean.py"])).write(
        {"shop/cart.py": GOOD_CART}
    )
    assert refusals(checkpoint(shop), "scope") == [("written-by-command", "stray.txt")]


def test_caches_build_output_and_host_settings_are_nobodys_change(shop):
    shop.commit({".gitignore": "*.log\n"})
    started(shop, phase(allowedScope=["shop/**", ".gitignore"]))
    shop.write(
        {"shop/cart.py": GOOD_CART, ".gitignore": "*.log\nreports/\n", "reports/a.xml": "", "run.log": ""}
    )
    shop.write({"shop/__pycache__/cart.pyc": "", ".coverage": "", ".claude/settings.local.json": "{}"})
    shop.write(
        {".tool/.gitignore": "*\n", ".tool/CACHEDIR.TAG": "", "build/CMakeCache.txt": "", "build/a.c": ""}
    )
    passes(shop)
    assert committed(shop) == [".gitignore", "shop/cart.py"]


def test_the_persons_own_hidden_edit_is_left_out_and_keeps_its_flag(shop):
    hide_with("--skip-worktree")(shop)
    started(shop).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    assert (shop.git("show", "HEAD:README.md") + "\n", shop.git("ls-files", "-v", "README.md")) == (
        FILES["README.md"],
        "S README.md",
    )


@pytest.mark.parametrize(
    "files",
    [{".claude/settings.json": None}, {".claude/settings.local.json": '{"disableAllHooks": true}'}],
)
def test_removing_the_hooks_is_refused_even_where_git_ignores_them(shop, files):
    shop.write({".claude/settings.json": HOOKS, ".git/info/exclude": ".claude/\n"})
    started(shop, phase(allowedScope=["**"])).write({"shop/cart.py": GOOD_CART} | files)
    assert refusals(checkpoint(shop), "scope") == [("hooks-removed", ".claude/settings.json")]


def test_claims_written_by_hand_are_validated_and_cannot_pose_as_a_gates(shop):
    started(shop, phase(), phase("tax")).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    shop.ok("start")
    (part,) = shop.root.glob(".keep-coding/graph/claim-parts/*")
    path = ".keep-coding/graph/claim-parts/forged.json"
    forged = json.loads(part.read_text()) | {"checkpoint": "run_2026-01-01-forged"}
    forged["passed"][0]["id"] = "claim_00000000"
    shop.write({"shop/tax.py": "RATE = 20\n", path: json.dumps(forged)})
    assert [code for code, _ in refusals(checkpoint(shop), "scope")] == ["forged-proof"]
    shop.write({path: None})
    assert (
        shop.cli(
            "claims",
            "capture",
            "--subject",
            "python",
            "--predicate",
            "runs",
            "--object",
            "here",
            "--",
            "python",
            "-V",
        ).code
        == 0
    )
    passes(shop)
    assert '"here"' in shop.git("show", "HEAD", "--", ".keep-coding/graph")
    assert shop.git("status", "--porcelain") == ""


def test_a_flood_of_findings_is_bounded(shop):
    started(shop).write({f"stray/{number}": "" for number in range(80)})
    assert len(refusals(checkpoint(shop), "scope")) == 50
    assert "more; --json lists them" in shop.cli("checkpoint", "--dry-run").out


def within_shop(repo, after, before=None, **candidate):
    context = context_of(repo, before or {"kept.py": ""}, after)
    context.phase.allowed_scope = ["shop/**", ".gitignore"]
    context.candidate = replace(context.candidate, **candidate)
    return context


def with_baseline(context, **fields):
    context.candidate = replace(
        context.candidate, baseline=context.candidate.baseline.model_copy(update=fields)
    )
    return context


class TestWhatTheGateSays:
    def test_each_file_gets_its_verb_and_the_advice_comes_once(self, repo):
        context = within_shop(repo, {"a": "1", "b": None, "build/c": ""}, {"a": "", "b": ""})
        verdict = scope.check(context)
        first, *rest = (each.message for each in verdict.findings)
        assert first.startswith("a was changed, outside the phase's scope. If you did not make that edit")
        assert rest == [
            "b was deleted, outside the phase's scope.",
            "build/c was added, outside the phase's scope.",
        ]
        assert not verdict.costs_attempt

    @pytest.mark.parametrize(
        ("path", "written_by", "may_be_output"),
        [
            ("build/new", None, True),
            ("new", "make", True),
            ("new", None, False),
            ("build/old", "make", False),
        ],
    )
    def test_ignoring_is_advised_only_for_a_new_file_that_may_be_output(
        self, repo, path, written_by, may_be_output
    ):
        context = within_shop(repo, {path: "1"}, {"build/old": ""})
        writes = [Write(change, written_by, True) for change in context.candidate.changes]
        (found,) = (
            scope.written_outside_scope(context, writes) if written_by else scope.check(context).findings
        )
        assert ("have Git ignore it" in found.message) is may_be_output
        assert (found.code == "written-by-command") is (" by `make`" in found.message) is bool(written_by)

    def test_a_link_may_lead_anywhere_inside_the_work_tree_but_into_git(self, repo):
        leaving = {"a": "/etc", "b": "../..", "c": "../../x", "d": "../.git", "e": "../.git/config"}
        (repo.root / "shop").mkdir()
        context = within_shop(repo, {"shop/gone": None, "shop/text": "/etc"}, {"shop/gone": ""})
        for name, target in {**leaving, "f": "../kept.py", "g": "../.github"}.items():
            (repo.root / "shop" / name).symlink_to(target)
        repo.git("add", "-A")
        changes = context.repo.changes(context.candidate.base_tree, repo.git("write-tree"))
        context.candidate = replace(context.candidate, changes=changes)
        assert [each.path for each in scope.check(context).findings] == [f"shop/{name}" for name in leaving]

    def test_a_mixed_file_refuses_at_no_cost(self, repo):
        verdict = scope.check(within_shop(repo, {}, mixed=["shop/a.py"]))
        assert (places(verdict.findings), verdict.costs_attempt) == ([("mixed-edits", "shop/a.py")], False)

    def test_only_a_submodule_that_was_clean_at_the_start_is_the_phases_doing(self, repo):
        context = with_baseline(
            within_shop(repo, {}, dirty_submodules=["mine", "new"]), dirty_submodules=["mine"]
        )
        assert places(scope.check(context).findings) == [("submodule-edited", "new")]

    @pytest.mark.parametrize(
        ("before", "after", "outcome"), [(1, 1, "passed"), (2, 1, "failed"), (1, 0, "failed")]
    )
    def test_no_hook_may_go(self, repo, before, after, outcome):
        context = with_baseline(within_shop(repo, {}), hook_counts={".claude/settings.json": before})
        repo.write({".claude/settings.json": "keep-coding hook Stop\n" * after})
        assert scope.check(context).outcome == outcome

    @pytest.mark.parametrize(
        ("count", "isolated", "ending"),
        [
            (5, False, ": 0, 1, 2, 3, 4."),
            (6, False, "4 and 1 more file."),
            (1, True, "--include PATH` adds one."),
        ],
    )
    def test_the_persons_edits_are_named_but_not_drafts_or_settings(self, repo, count, isolated, ending):
        paths = ["plan.json", ".mcp.json", "both.py", *map(str, range(count))]
        left_out = [Change(path, None, None) for path in paths]
        aside = {
            "left_out": left_out,
            "draft_files": ["plan.json"],
            "mixed": ["both.py"],
            "isolated": isolated,
        }
        assert scope.check(within_shop(repo, {}, **aside)).findings[-1].message.endswith(ending)


class TestNewIgnoredFiles:
    @pytest.mark.parametrize(
        ("rules", "files", "hidden"),
        [
            ("lib/", {"lib/deep/a.py": "", "lib/a.txt": ""}, ["lib/"]),
            ("a.py", {"a.py": ""}, ["a.py"]),
            ("lib/  ", {"lib/a.txt": ""}, []),
            ("a.py", {"shop/a.py": "", "shop/b": "", "build/a.py": "", "build/b": ""}, []),
            ("", {"lib/.gitignore": "*\n", "lib/pyvenv.cfg": "", "lib/a.py": ""}, []),
            ("a.py", {"a.py": "", "CACHEDIR.TAG": ""}, ["a.py"]),
        ],
    )
    def test_a_new_rule_may_hide_output_but_no_source(self, repo, rules, files, hidden):
        found = scope.check(within_shop(repo, {".gitignore": f"{rules}\n", **files})).findings
        assert [each.path for each in found if each.code == "hidden-by-ignore"] == hidden

    def test_what_is_excused_does_not_end_the_search(self, repo):
        repo.write({".git/info/exclude": "a.py\n"})
        files = {
            ".gitignore": "c.py\nshop/\n",
            "lib/.gitignore": "*\n",
            "shop/x.py": "",
            "b/.gitignore": "*\n",
        }
        context = within_shop(repo, {**files, **dict.fromkeys(["a.py", "b/pyvenv.cfg", "c.py"], "")})
        found = scope.check(with_baseline(context, ignore_rules=["a.py"])).findings
        assert [each.path for each in found] == ["c.py", "lib/.gitignore"]

    def test_an_old_rule_hides_nothing_wherever_it_stands(self, repo):
        repo.write({".git/info/exclude": "b.py\n"})
        context = within_shop(repo, {"b.py": "", "a.py": "", "c.py": ""}, {".gitignore": "a.py\nc.py\n"})
        with_baseline(context, snapshot=context.repo.empty_tree, ignore_rules=["b.py"])
        assert scope.check(context).findings == []

    def test_nor_does_one_that_the_person_had_not_committed(self, repo):
        context = within_shop(repo, {".gitignore": "a.py\n", "a.py": ""})
        assert scope.check(with_baseline(context, snapshot=context.candidate.tree)).findings == []

    def test_a_rule_that_no_diff_shows_may_hide_nothing_at_all(self, repo):
        context = within_shop(
            repo, {".git/info/exclude": "b.cfg\n", ".gitignore": "a.log\n", "a.log": "", "b.cfg": ""}
        )
        (found,) = scope.check(context).findings
        assert (found.path, "keep-coding request" in found.message) == ("b.cfg", True)


def test_of_our_own_files_only_the_claim_graphs_data_may_be_edited(repo):
    names = [".gitattributes", "evidence/a.py", "evidence/a.txt", "projects/a.json"]
    context = within_shop(repo, {f".keep-coding/{name}": "" for name in names})
    context.candidate = replace(context.candidate, changes=[], own_changes=context.candidate.changes)
    assert [each.path for each in scope.check(context).findings if each.code == "own-file-edited"] == [
        ".keep-coding/evidence/a.py",
        ".keep-coding/projects/a.json",
    ]


@pytest.mark.parametrize(
    ("files", "found"),
    [({"graph/SCHEMA.md": ""}, set()), ({"graph/claims.json": "[]"}, {"GK101"})],
    ids=["what a killed first claim leaves", "a graph that lacks a part"],
)
def test_a_part_of_the_claim_graph_is_missed_only_where_there_is_a_graph(repo, files, found):
    context = within_shop(repo, {f".keep-coding/{name}": text for name, text in files.items()})
    context.candidate = replace(context.candidate, changes=[], own_changes=context.candidate.changes)
    assert {each.code for each in scope.check(context).findings} == found


def test_a_finding_about_the_graph_names_its_file(repo):
    context = within_shop(repo, {".keep-coding/graph/claims.json": "[]"})
    context.candidate = replace(context.candidate, changes=[], own_changes=context.candidate.changes)
    assert scope.check(context).findings[0].path.startswith(".keep-coding/graph/")
