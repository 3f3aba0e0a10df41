import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.weakening import WEAKENING_KINDS
from keepcoding.execution.health import checks
from keepcoding.execution.policy_file import PATH_VARIABLE
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call
from keepcoding.operations.policy import policy_allow
from tests.running import policy_path, run, script, set_policy

TOKEN = "ghp_" + "k3Jd9sLq0PzX7vB2nM5cR8tY1wE4uI6oA0Gh"
KIND = next(iter(WEAKENING_KINDS))


def stored(repo):
    return json.loads(policy_path(repo).read_text())


def test_show_needs_no_project_and_writes_nothing(repo):
    shown = repo.ok("policy", "show")
    assert (shown["source"], shown["backend"], shown["path"]) == (
        "default",
        "process",
        str(policy_path(repo)),
    )
    assert {"python", "uv", "poetry", "npm", "cargo", "go", "make", "cmake"} <= set(shown["programs"])
    assert "The default policy" in repo.cli("policy", "show").out
    assert not policy_path(repo).parent.exists()


def test_show_spells_out_a_strict_policy(repo):
    rules = {"allowedEnvironment": ["CI"], "allowedWriteScopes": ["out/**"], "maxTimeoutMs": 5000}
    set_policy(repo, allowedCommands=["make test"], sandbox="process", network="deny", **rules)
    shown = repo.cli("policy", "show").out
    for expected in ("only `make test`", "only PATH CI", "within out/**", "at most 5", "Every run is denied"):
        assert expected in shown


@pytest.mark.parametrize(
    "change",
    [
        ("allow", "curl"),
        ("allow-secret", "a/**"),
        ("allow-weakening", KIND),
        ("critic", "x"),
        ("revoke", "sh"),
    ],
)
def test_every_change_is_the_operators(repo, change):
    assert repo.cli("policy", *change, "--json").json["error"]["code"] == "confirmation-needed"
    assert not policy_path(repo).exists()
    assert repo.ok("policy", *change, "--yes")["changed"]
    assert stat.S_IMODE(policy_path(repo).stat().st_mode) == 0o600
    assert repo.git("status", "--porcelain") == ""


def test_only_what_was_changed_is_stored_and_repeating_it_changes_nothing(repo):
    repo.ok("policy", "allow", "terraform", "--env", "TF_*", "--write", "~/.terraform", "--yes")
    assert "Nothing changed" in repo.cli("policy", "allow", "terraform", "git", "--yes").out
    assert stored(repo) == {
        "version": 1,
        "extraExecutables": ["terraform"],
        "extraEnvironment": ["TF_*"],
        "writablePaths": ["~/.terraform"],
    }


def test_a_relative_path_is_kept_from_the_root(repo):
    script(repo.root / "tools/check", "exit 0")
    set_policy(repo, allowedExecutables=[])
    repo.ok("policy", "allow", "./check", "-C", "tools", "--yes")
    assert stored(repo)["extraExecutables"] == ["./tools/check"]
    assert run(repo, "tools/check").succeeded


def test_changes_at_the_same_time_are_all_kept(repo):
    names = [f"tool{number}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: policy_allow(Call(repo.root), programs=[name]), names))
    assert sorted(stored(repo)["extraExecutables"]) == names


def test_revoke_takes_back_an_allowance_or_a_well_known_program(repo):
    repo.ok("policy", "allow", "terraform", "--yes")
    for program in ("terraform", "bash"):
        repo.ok("policy", "revoke", program, "--yes")
    programs = repo.ok("policy", "show")["programs"]
    assert [name in programs for name in ("terraform", "bash", "python")] == [False, False, True]
    assert run(repo, str(script(repo.root / "check", "exit 0"))).succeeded


def test_secrets_are_allowed_by_fingerprint_or_glob(repo):
    for entry in ("0123456789AB", "./fixtures/"):
        repo.ok("policy", "allow-secret", entry, "--yes")
    assert stored(repo)["allowedSecrets"] == ["0123456789ab", "fixtures/**"]


def test_the_critic_is_set_and_removed(repo):
    repo.ok("policy", "critic", "review --strict", "--env", "REVIEW_KEY", "--yes")
    assert repo.ok("policy", "show")["critic"] == "review --strict"
    repo.ok("policy", "critic", "--remove", "--yes")
    assert repo.ok("policy", "show")["critic"] is None


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("allow",), "usage"),
        (("allow", ""), "invalid-input"),
        (("allow", "npm test"), "invalid-program"),
        (("allow", "--command", "npm test"), "no-exact-commands"),
        (("allow", "--env", "A=1"), "invalid-input"),
        (("allow-secret", TOKEN), "secret-given"),
        (("allow-secret", "../elsewhere"), "invalid-glob"),
        (("allow-secret", "{1..9999}"), "invalid-glob"),
        (("allow-weakening", KIND + "x"), "unknown-weakening"),
        (("critic",), "usage"),
        (("critic", "a | b"), "invalid-input"),
        (("revoke", "pyhton"), "not-in-policy"),
    ],
)
def test_bad_input_changes_nothing(repo, arguments, code):
    result = repo.cli("policy", *arguments, "--yes", "--json")
    assert result.json["error"]["code"] == code
    assert TOKEN not in result.text
    assert not policy_path(repo).exists()


def test_the_log_shows_runs_and_denials(repo):
    assert "No command" in repo.cli("policy", "log").out
    set_policy(repo, allowedExecutables=["false", "sleep"])
    run(repo, "false")
    run(repo, "sleep 600", timeout_ms=1)
    with pytest.raises(KeepCodingError):
        run(repo, "true")
    lines = repo.cli("policy", "log").out.splitlines()
    assert all(word in line for word, line in zip(("exit 1", "timed out", "denied"), lines, strict=False))
    assert len(repo.ok("policy", "log", "-n", 2)["attestations"]) == 2


class TestThePolicyFile:
    def refusal(self, repo):
        """Nothing runs, nothing is rewritten, and `doctor` says why."""
        with pytest.raises(KeepCodingError) as refused:
            run(repo, "touch made")
        assert not (repo.root / "made").exists()
        assert repo.cli("policy", "allow", "curl", "--yes", "--json").json == refused.value.as_json()
        (check,) = checks(Repository.at(repo.root))
        assert (check.outcome, check.message) == ("problem", refused.value.message)
        return refused.value.message

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            ("", "empty"),
            ('{"version": 1, "sandbox": ', "not valid JSON"),
            ("[]", "object"),
            ('{"version": 2, "new": 1}', "version 2"),
            ('{"alowedExecutables": []}', "Did you mean `allowedExecutables`?"),
            ('{"allowedExecutables": "python"}', "allowedExecutables"),
            ('{"network": "deny", "network": "inherit"}', "twice"),
            ('{"maxTimeoutMs": -1}', "maxTimeoutMs"),
            ('{"requiredCapabilities": ["magic"]}', "requiredCapabilities[0]"),
            ('{"allowedCommands": ["a && b"]}', "needs a shell"),
            pytest.param(" " * 2_000_000, "larger than the limit", id="huge"),
        ],
    )
    def test_a_malformed_one_fails_closed(self, repo, content, cause):
        set_policy(repo)
        policy_path(repo).write_text(content)
        assert cause in self.refusal(repo)
        assert policy_path(repo).read_text() == content

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_an_ordinary_file_reads_like_a_clean_one(self, repo, encoding):
        set_policy(repo)
        policy_path(repo).write_bytes('\r\n{"sandbox": "Process", // why\r\n}\r\n'.encode(encoding))
        assert repo.ok("policy", "show")["policy"]["sandbox"] == "process"

    def test_one_that_anybody_can_write_fails_closed(self, repo):
        set_policy(repo)
        policy_path(repo).chmod(0o666)
        assert "world-writable" in self.refusal(repo)

    def test_one_that_anybody_can_replace_fails_closed(self, repo):
        set_policy(repo)
        policy_path(repo).parent.chmod(0o777)
        assert "folder" in self.refusal(repo)

    @pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
    def test_somebody_elses_fails_closed(self, repo):
        set_policy(repo)
        os.chown(policy_path(repo), 12345, -1)
        assert "another user" in self.refusal(repo)

    def test_a_link_into_the_work_tree_fails_closed(self, repo):
        repo.write({"policy.json": "{}"})
        policy_path(repo).parent.mkdir()
        policy_path(repo).symlink_to(repo.root / "policy.json")
        assert "inside the work tree" in self.refusal(repo)

    @pytest.mark.parametrize(
        ("named", "cause"),
        [
            ("policy.json", "not an absolute path"),
            ("{root}/policy.json", "inside the work tree"),
            ("{root}/../absent.json", "does not exist"),
        ],
    )
    def test_a_badly_named_one_fails_closed(self, repo, monkeypatch, named, cause):
        repo.write({"policy.json": "{}"})
        monkeypatch.setenv(PATH_VARIABLE, named.format(root=repo.root))
        assert cause in self.refusal(repo)

    def test_the_variable_names_another_file(self, repo, tmp_path, monkeypatch):
        (tmp_path / "team.json").write_text('{"version": 1, "allowedExecutables": ["git"]}')
        monkeypatch.setenv(PATH_VARIABLE, str(tmp_path / "team.json"))
        repo.ok("policy", "allow", "make", "--yes")
        shown = repo.ok("policy", "show")
        assert (shown["source"], shown["programs"]) == ("environment", ["git", "make"])
        assert not policy_path(repo).exists()


def test_doctor_reports_a_sandbox_that_is_needed_and_missing(repo):
    assert [check.outcome for check in checks(Repository.at(repo.root))] == ["ok", "ok"]
    set_policy(repo, sandbox="process", network="deny")
    assert [check.outcome for check in checks(Repository.at(repo.root))] == ["ok", "problem"]
