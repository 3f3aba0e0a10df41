import os
import pty
import shutil
import subprocess

import pytest
import yaml

from keepcoding.claims.health import checks
from keepcoding.git.repository import Repository
from keepcoding.integrations.hosts import CLAIM_ADAPTERS
from tests.claims.graphs import HOME, edit, entity, everything_in, inference, load, observation, small_graph
from tests.support import CHECKOUT, Repo

SKILL = "skills/keep-coding-claims/SKILL.md"


def init(repo, *arguments):
    return repo.cli("claims", "init", *arguments)


def commit(repo, *arguments):
    command = ["git", "commit", "-q", "--allow-empty", "-m", "change", *arguments]
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True)


def script(repo, path, text):
    repo.write({path: text})
    (repo.root / path).chmod(0o755)


@pytest.fixture
def off_path(monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(shutil.which("git")), "/usr/bin", "/bin"]))
    assert shutil.which("keep-coding") is None


def test_init_creates_what_is_missing_and_again_is_harmless(repo):
    assert init(repo, "--dry-run").out.startswith("Keep Coding will:\n")
    assert everything_in(repo) == {}
    assert f"CREATE {HOME}graph/runs.json: missing\n" in init(repo).out
    assert sorted(os.listdir(repo.root)) == [".agents", ".git", ".keep-coding"]
    assert repo.ok("claims", "check")["passed"]
    assert {each["action"] for each in repo.ok("claims", "init")["actions"]} == {"SKIP"}


def test_force_refreshes_only_the_schema_page_and_skills(graph):
    graph.write({"graph/SCHEMA.md": "old", f".agents/{SKILL}": "old", "graph/.gitignore": b"mine\r\nlast"})
    init(graph)
    assert graph.read("graph/SCHEMA.md") == "old"
    assert (graph.root / "graph/.gitignore").read_bytes().startswith(b"mine\r\nlast\r\n/*.json.lock\r\n")
    changed = [
        each["path"] for each in graph.ok("claims", "init", "--force")["actions"] if each["action"] != "SKIP"
    ]
    assert changed == ["graph/SCHEMA.md", f".agents/{SKILL}"]
    assert not (graph.root / HOME).exists()
    assert graph.git("diff", "--stat") == ""


def test_outside_git_it_warns_and_skips_the_hook(tmp_path):
    result = init(Repo(tmp_path), "--at-root")
    assert result.code == 0
    assert "not a Git repository" in result.err
    assert (tmp_path / "graph/claims.json").read_text() == "[]\n"
    assert init(Repo(tmp_path), "-C", "nowhere").code == 4


def test_it_warns_of_ignored_evidence_and_of_hooks_that_are_switched_off(repo):
    repo.write({".gitignore": "evidence/\n", "evidence/notes.txt": "mine"})
    repo.git("config", "core.hooksPath", os.devnull)
    said = init(repo, "--at-root").err
    assert (
        "Git ignores evidence/" in said and "Hooks are switched off" in said and "already has files" in said
    )


def test_at_root_moves_the_graph_and_that_is_no_rewrite(repo):
    start = repo.commit(small_graph(HOME) | {"graph/plot.py": "", f"{HOME}other.txt": ""})
    repo.ok(*inference(anchor="graph/plot.py"))
    init(repo)
    repo.commit()
    assert "MOVE .keep-coding/graph/" in init(repo, "--at-root").out
    assert os.listdir(repo.root / HOME) == ["other.txt"]
    assert repo.ok("claims", "query", "api")["claims"][1]["anchors"] == ["graph/plot.py"]
    repo.commit()
    assert repo.ok("claims", "check", "--since", start) == {"nextStep": "", "passed": True, "warnings": []}


def test_two_graphs_are_pointed_out_and_united(graph):
    graph.write(small_graph(HOME))
    edit(graph, "entities", lambda entities: entities.append(entity("nested")), HOME)
    assert "A second graph" in graph.cli("claims", "doctor").out
    graph.write({f"{HOME}evidence/a.log": "different\n"})
    assert init(graph, "--at-root").code == 4
    graph.write({f"{HOME}evidence/a.log": graph.read("evidence/a.log")})
    init(graph, "--at-root")
    assert [each["id"] for each in load(graph, "entities")] == ["api", "nested"]
    assert not (graph.root / HOME).exists()


@pytest.mark.parametrize(
    "files", [{"graph/claims.json": '{"mine": 1}'}, {"evidence": "a file"}, {"graph": "a file"}]
)
def test_somebodys_own_files_are_not_taken_over(repo, files):
    repo.write(files)
    before = everything_in(repo)
    assert init(repo, "--at-root").code == 4
    assert everything_in(repo) == before


def test_the_hook_checks_what_is_staged_with_keep_coding_off_path(graph, off_path):
    init(graph)
    graph.commit()
    good = graph.read("graph/claims.json")
    graph.write({"graph/claims.json": good.replace("passing", "failing")})
    assert commit(graph).returncode == 0, "the rewrite is not staged"
    assert "GK151" in commit(graph, "-a").stderr
    graph.git("add", "-A")
    graph.write({"graph/claims.json": good})
    assert "GK151" in commit(graph).stderr, "the rewrite is staged, though the work tree is clean"

    graph.write({"evidence/new.log": "seen\n"})
    graph.ok(*observation(ref="evidence/new.log#L1-L1"))
    assert "GK311" in commit(graph, "-a").stderr
    graph.git("add", "-A")
    assert commit(graph).returncode == 0


def test_the_hook_starts_no_program_for_other_commits_and_fails_closed_without_one(graph, off_path):
    init(graph)
    graph.git("config", "keepcoding.command", "/gone/keep-coding")
    graph.commit({"code.py": ""})
    graph.ok(*inference())
    refused = commit(graph, "-a")
    assert refused.returncode == 1
    assert "cannot be checked" in refused.stderr


@pytest.mark.parametrize(
    "earlier",
    [
        '#!/bin/sh\necho "$(basename "$0")" >>ran; test ! -e veto\n',
        '#!/usr/bin/env bash\n[[ ${BASH_SOURCE[0]} == "$0" ]] && echo pre-commit >>ran; test ! -e veto\n',
    ],
)
def test_an_earlier_hook_is_kept_and_still_runs(graph, earlier):
    graph.git("config", "core.hooksPath", "my hooks")
    for _ in range(2):  # as when a hook manager installs itself again
        script(graph, "my hooks/pre-commit", earlier)
        init(graph)
    assert graph.read("my hooks/pre-commit.before-keep-coding") == earlier
    assert str(Repo.PROGRAM) not in graph.read("my hooks/pre-commit")
    assert commit(graph).returncode == 0
    assert graph.read("ran") == "pre-commit\n"
    graph.write({"veto": ""})
    assert commit(graph).returncode == 1


def test_a_hook_that_needs_its_name_is_left_with_the_line_to_add(graph):
    text = "#!/usr/bin/env ruby\nrun(File.basename($0))\n"
    script(graph, ".git/hooks/pre-commit", text)
    assert "keep-coding claims pre-commit" in init(graph).err
    assert graph.read(".git/hooks/pre-commit") == text
    script(graph, ".git/hooks/pre-commit", text + "system('keep-coding claims pre-commit')\n")
    assert init(graph).err == ""


def test_the_entry_offered_to_pre_commit_works(graph):
    [hook] = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    arguments = hook["entry"].split()[1:]
    assert graph.cli(*arguments).code == 0
    graph.git("rm", "-q", "evidence/a.log")
    assert "GK154" in graph.cli(*arguments).err


def test_every_adapter_gets_the_one_skill_and_a_block_and_removal_restores_the_files(repo):
    theirs = {
        "AGENTS.md": b"\xef\xbb\xbf<!-- graphkeeper:codex:start -->\r\nx\r\n<!-- graphkeeper:codex:end -->",
        "GEMINI.md": "# Größe\n".encode("utf-16"),
        "CLAUDE.md": "# Größe\n".encode("cp1252"),
    }
    repo.write(theirs)
    assert init(repo, "--integrate", "all", "--yes").out.startswith("Keep Coding will:")
    for name, (folder, guidance) in CLAIM_ADAPTERS.items():
        assert repo.read(f"{folder}/{SKILL}") == (CHECKOUT / SKILL).read_text()
        text = (repo.root / guidance).read_bytes().replace(b"\0", b"")
        assert text.count(f"<!-- keep-coding-claims:{name}:start -->".encode()) == 1
    again = repo.ok("claims", "init", "--integrate", "all", "--yes")
    assert {each["action"] for each in again["actions"]} == {"SKIP"}

    repo.write({f".claude/{SKILL}": "edited"})
    assert "another adapter uses it" in repo.cli("claims", "integrate", "remove", "codex", "--yes").out
    assert "\nREMOVE CLAUDE.md: " in repo.cli("claims", "integrate", "remove", "all", "--yes").out
    assert {name: (repo.root / name).read_bytes() for name in theirs} == theirs
    assert [path.relative_to(repo.root).parts[0] for path in repo.root.rglob("SKILL.md")] == [".claude"]


def test_a_guidance_file_that_links_to_another_in_the_repository_is_followed(repo, tmp_path):
    repo.write({"AGENTS.md": "# Ours\n"})
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    assert init(repo, "--integrate", "claude", "--integrate", "codex", "--yes").code == 0
    assert repo.read("CLAUDE.md").count(":start -->") == 2
    (repo.root / "GEMINI.md").symlink_to(tmp_path / "elsewhere.md")
    assert init(repo, "--integrate", "geminicli", "--yes").code == 4


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        ("GK002", ["--integrate", "codex"]),
        ("GK002", ["--integrate", "all", "--integrate", "codex", "--yes"]),
        ("GK002", ["--integrate", "codex", "--integrate", "codex", "--yes"]),
        ("GK002", ["--integrate", "emacs", "--yes"]),
        ("GK004", ["--integrate", "claude", "--yes"]),
    ],
)
def test_a_refused_integration_changes_nothing(repo, code, arguments):
    repo.write({"CLAUDE.md": "<!-- keep-coding-claims:claude:start -->\n"})
    before = everything_in(repo)
    assert init(repo, *arguments).err.startswith(code)
    assert everything_in(repo) == before


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_asked(repo, answer):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = [Repo.PROGRAM, "claims", "init", "--integrate", "claude"]
    finished = subprocess.run(command, cwd=repo.root, stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert finished.returncode == 0
    assert (repo.root / "CLAUDE.md").exists() == (answer == "y")


def test_health(repo):
    def outcomes():
        return [check.outcome for check in checks(Repository.at(repo.root))]

    assert outcomes() == ["ok"]
    repo.write(small_graph())
    assert outcomes() == ["ok", "warning"]
    init(repo)
    assert outcomes() == ["ok"]
    repo.write({"evidence/a.log": None})
    assert outcomes() == ["problem"]
    repo.write({"graph/.pending.keep-coding-tmp": "{"})
    assert outcomes() == ["problem"]


def test_under_husky_the_check_survives_an_install(graph):
    def install_husky():
        graph.write(
            {
                ".husky/_/h": 'sh -e "$(dirname "$(dirname "$0")")/$(basename "$0")"\n',
                ".husky/_/.gitignore": "*",
            }
        )
        graph.write({".husky/_/pre-commit": '#!/bin/sh\n. "$(dirname "$0")/h"\n'})
        (graph.root / ".husky/_/pre-commit").chmod(0o755)

    install_husky()
    graph.write({".husky/pre-commit": "echo linted >&2\nexit 0\n"})
    graph.git("config", "core.hooksPath", ".husky/_")
    init(graph)
    init(graph)
    install_husky()
    graph.git("add", "-A")
    assert commit(graph).stderr == "linted\n"
    graph.write({"graph/claims.json": graph.read("graph/claims.json").replace("passing", "failing")})
    assert commit(graph, "-a").stderr.count("GK151") == 1
