import hashlib
import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from keepcoding.domain.errors import OperationalError, PrerequisiteError, RefusedError
from keepcoding.execution.command_output import MAX_EVIDENCE_BYTES
from keepcoding.execution.executor import CommandExecutor
from keepcoding.execution.sandbox import find_bubblewrap
from keepcoding.execution.standalone import run_outside_phase
from keepcoding.git.repository import Repository
from tests.running import attested, policy_path, put_on_path, run, script, set_policy

TOKEN = "ghp_" + "k3Jd9sLq0PzX7vB2nM5cR8tY1wE4uI6oA0Gh"


def denial(repo, command, **options):
    with pytest.raises(RefusedError) as refused:
        run(repo, command, **options)
    assert refused.value.code == "policy-denied"
    assert attested(repo)[-1]["outcome"] == "denied"
    return refused.value


@pytest.fixture
def deploy(tmp_path, monkeypatch):
    """A program that is neither well known nor the project's own."""
    return put_on_path(monkeypatch, tmp_path / "tools", "deploy", f"touch {tmp_path}/deployed")


class TestWhatMayRun:
    @pytest.mark.parametrize(
        "command",
        [
            f"{sys.executable} -c pass",
            "sh scripts/test",
            "./scripts/test",
            "scripts/test",
            "grep -q exit scripts/test",
            "test -f scripts/test",
            "git status",
            "own-linter",
            "MODE=strict ./scripts/test",
        ],
    )
    def test_the_default_allows_what_ordinary_projects_run(self, repo, command):
        script(repo.root / "scripts/test", "exit 0")
        script(repo.root / "node_modules/.bin/own-linter", "exit 0")
        assert run(repo, command).succeeded

    def test_a_versioned_name_counts_as_its_program(self, repo, tmp_path, monkeypatch):
        put_on_path(monkeypatch, tmp_path / "tools", "clang-format-17", "exit 0")
        assert run(repo, "clang-format-17").succeeded

    @pytest.mark.parametrize("spelling", ["deploy", "{tools}/deploy", "../tools/deploy"])
    def test_a_denial_names_the_command_that_allows_it(self, repo, tmp_path, deploy, spelling):
        command = spelling.format(tools=deploy.parent)
        advice = denial(repo, f"{command} --now").hint.partition("keep-coding ")[2]
        assert not (tmp_path / "deployed").exists()
        repo.ok(*shlex.split(advice), "--yes")
        assert run(repo, f"{command} --now").succeeded
        assert (tmp_path / "deployed").exists()

    def test_a_closed_list_allows_nothing_else(self, repo):
        script(repo.root / "python", "exit 0")
        set_policy(repo, allowedExecutables=["python3"])
        assert run(repo, "python -c pass").succeeded
        denial(repo, "git status")
        denial(repo, "./python")

    def test_a_closed_list_covers_the_projects_installed_copy(self, repo):
        script(repo.root / "node_modules/.bin/jest", "echo installed")
        set_policy(repo, allowedExecutables=["jest"])
        assert run(repo, "jest").output == "installed\n"

    def test_exact_commands_match_by_their_words(self, repo):
        set_policy(repo, allowedCommands=["echo 'a'   b", ["echo", "c d"], "ls {tests}"])
        assert run(repo, "echo a b").succeeded
        assert run(repo, 'echo "c d"').succeeded
        assert run(repo, "ls .git", template="ls {tests}").succeeded
        denial(repo, "ls .git --all", template="ls {tests}")
        denial(repo, "cat .git/HEAD", template="ls {tests}")
        denial(repo, "X=1 echo a b")
        advice = denial(repo, "echo a b c").hint.partition("keep-coding ")[2]
        repo.ok(*shlex.split(advice), "--yes")
        assert run(repo, "echo a b c").succeeded

    def test_a_doors_list_narrows_the_policy_and_never_widens_it(self, repo, deploy):
        executor = CommandExecutor(Repository.at(repo.root), allowed_commands=("echo a", "deploy"))
        assert run(repo, "echo a", executor=executor, argv=["echo", "a", "--report"]).output == "a --report\n"
        denial(repo, "echo b", executor=executor)
        denial(repo, "deploy", executor=executor)

    def test_git_hooks_run_unless_the_policy_says_otherwise(self, repo, isolated_home):
        hook = script(repo.root / ".git/hooks/pre-commit", f'test "$HOME" = {isolated_home}')
        set_policy(repo, allowedCommands=[], allowedEnvironment=[])
        assert run(repo, "pre-commit hook", argv=[str(hook)], git_hook=True).succeeded
        set_policy(repo, allowGitHooks=False)
        denial(repo, "pre-commit hook", argv=[str(hook)], git_hook=True)

    def test_the_policys_own_critic_needs_no_leave_but_only_as_the_critic(self, repo, deploy):
        set_policy(repo, criticCommand="deploy")
        assert run(repo, "deploy", purpose="critic").succeeded
        denial(repo, "deploy --other", purpose="critic")
        denial(repo, "deploy")

    def test_the_policy_judges_the_command_and_its_settings_outlast_our_options(self, repo):
        assert run(repo, "A=kept sh", argv=["sh", "-c", "echo $A"]).output == "kept\n"

    def test_a_script_of_the_projects_is_not_allowed_by_a_listed_name(self, repo):
        script(repo.root / "make", "exit 0")
        set_policy(repo, allowedExecutables=["make"])
        denial(repo, "./make")

    def test_a_hooks_name_is_not_read_as_a_command(self, repo):
        assert run(repo, "the team's hook", argv=["true"], git_hook=True).succeeded

    def test_the_advice_for_a_filled_template_is_to_allow_the_template(self, repo):
        set_policy(repo, allowedCommands=[])
        assert denial(repo, "ls a", template="ls {tests}").hint.endswith("--command 'ls {tests}'")

    @pytest.mark.parametrize(
        ("command", "where"), [("absent", "was not found on PATH"), ("./absent", "does not exist")]
    )
    def test_an_allowed_command_may_still_be_missing(self, repo, command, where):
        set_policy(repo, allowedCommands=[command])
        with pytest.raises(PrerequisiteError, match=where):
            run(repo, command)

    def test_a_command_cannot_change_the_rules_for_the_next(self, repo, deploy):
        executor = CommandExecutor(Repository.at(repo.root))
        set_policy(repo, extraExecutables=["deploy"])
        denial(repo, "deploy", executor=executor)

    @pytest.mark.parametrize(
        ("command", "advice"),
        [
            ("no-such-program", "Install it"),
            ("./no/such/script", "Install it"),
            ("check.sh", "`./check.sh` is there"),
            ("./plain.sh", "chmod +x"),
            ("./orphan.sh", "#! line"),
        ],
    )
    def test_a_program_that_cannot_start_is_a_missing_prerequisite(self, repo, command, advice):
        script(repo.root / "check.sh", "exit 0")
        repo.write({"plain.sh": "exit 0", "orphan.sh": "#!/no/such/shell\n"})
        (repo.root / "orphan.sh").chmod(0o755)
        with pytest.raises(PrerequisiteError) as missing:
            run(repo, command)
        assert (missing.value.code, attested(repo)[-1]["outcome"]) == ("missing-program",) * 2
        assert advice in missing.value.hint

    def test_a_command_that_needs_a_shell_is_refused(self, repo):
        with pytest.raises(RefusedError, match="needs a shell"):
            run(repo, "true && touch made")
        assert not (repo.root / "made").exists()


class TestArguments:
    @pytest.mark.parametrize(
        ("arguments", "expanded"),
        [
            ("test/*.js", "test/a.js test/b c.js"),
            ("'test/*.js' test/\\*.js", "test/*.js test/*.js"),
            ("**/*.js", "test/a.js test/b c.js test/deep/d.js"),
            ("none/*.js test/a.js::case[1]", "none/*.js test/a.js::case[1]"),
            ("app/[id].tsx", "app/[id].tsx"),
            ("*.txt", "./--help.txt"),
        ],
    )
    def test_only_unquoted_globs_that_match_are_expanded(self, repo, arguments, expanded):
        files = ["test/a.js", "test/b c.js", "test/deep/d.js", "node_modules/x/e.js", "--help.txt"]
        repo.write(dict.fromkeys([*files, "app/[id].tsx", "app/i.tsx"], ""))
        assert run(repo, f"echo {arguments}").output == expanded + "\n"

    def test_a_tilde_is_the_home_directory(self, repo, isolated_home):
        (isolated_home / "marker").touch()
        assert run(repo, "test -f ~/marker").succeeded


class TestEnvironment:
    def test_credentials_and_git_variables_stay_behind(self, repo, monkeypatch):
        for name in ("GITHUB_TOKEN", "GIT_AUTHOR_NAME", "PYTEST_ADDOPTS", "COLOUR"):
            monkeypatch.setenv(name, "blue")
        assert [line for line in run(repo, "env").output.splitlines() if "=blue" in line] == ["COLOUR=blue"]

    def test_ours_win_over_the_policys_which_win_over_the_commands(self, repo):
        set_policy(repo, fixedEnvironment={"B": "policy", "C": "policy"})
        output = run(repo, "A=command B=command C=command sh -c 'echo $A $B $C'", env={"C": "ours"}).output
        assert output == "command policy ours\n"

    def test_a_fixed_path_still_has_the_projects_tools_first(self, repo):
        script(repo.root / "node_modules/.bin/own", "echo $PATH")
        set_policy(repo, fixedEnvironment={"PATH": "/usr/bin:/bin"})
        assert run(repo, "own").output == "./node_modules/.bin:/usr/bin:/bin\n"

    def test_by_default_the_home_and_temp_folders_are_the_callers(self, repo, monkeypatch):
        monkeypatch.setenv("TMPDIR", "/var/tmp")
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        assert run(repo, "sh -c 'echo $HOME/a $TMPDIR $PYTHONDONTWRITEBYTECODE'").output == "~/a /var/tmp\n"

    def test_a_hook_runs_where_there_is_no_home(self, repo, monkeypatch):
        monkeypatch.delenv("HOME")
        assert run(repo, "hook", argv=["true"], git_hook=True).succeeded

    def test_only_the_critic_gets_the_critics_variables(self, repo, monkeypatch):
        monkeypatch.setenv("REVIEW_KEY", "value")
        set_policy(repo, criticEnvironment=["REVIEW_KEY"])
        seen = [
            run(repo, "sh -c 'echo $REVIEW_KEY'", purpose=each).output for each in ("critic", "acceptance")
        ]
        assert seen == ["value\n", "\n"]

    def test_a_closed_list_gives_a_temp_folder_and_no_cache_folder(self, repo):
        set_policy(repo, allowedEnvironment=[])
        assert run(repo, """sh -c 'test "$TMPDIR" = "$HOME" -a -z "$XDG_CACHE_HOME"'""").succeeded

    @pytest.mark.skipif(not find_bubblewrap().path, reason="needs a working bubblewrap")
    def test_a_sandboxed_command_has_caches_of_its_own(self, repo):
        set_policy(repo, sandbox="bubblewrap")
        uses_them = """sh -c 'mkdir "$XDG_CACHE_HOME" && touch "$PYTHONPYCACHEPREFIX/a" && echo $PYTHONPYCACHEPREFIX'"""
        assert run(repo, uses_them).output == "./.git/keep-coding/sandbox-bytecode\n"
        set_policy(repo, sandbox="bubblewrap", fixedEnvironment={"XDG_CACHE_HOME": "/own"})
        assert run(repo, "sh -c 'echo $XDG_CACHE_HOME'").output == "/own\n"

    def test_the_projects_bytecode_is_forgotten_before_and_after(self, repo, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "new/cache"))
        assert run(repo, "true").succeeded
        (shared,) = (tmp_path / "new/cache").iterdir()
        stale = script(Path(f"{shared}/bytecode{repo.root}/cart.pyc"), "")
        script(
            repo.root / "check",
            "d=$PYTHONPYCACHEPREFIX$PWD; test ! -e $d/cart.pyc && mkdir -p $d && touch $d/cart.pyc",
        )
        assert (run(repo, "./check").succeeded, stale.exists()) == (True, False)

    def test_a_closed_list_gives_a_throwaway_home(self, repo, isolated_home):
        set_policy(repo, allowedEnvironment=["CI"])
        home = run(repo, "sh -c 'touch $HOME/left && echo $HOME'").output.strip()
        assert home.startswith("/")
        assert not os.path.exists(home)
        assert not (isolated_home / "left").exists()

    def test_a_credential_that_was_passed_is_masked(self, repo, monkeypatch):
        monkeypatch.setenv("DB_PASSWORD", "plain words")
        set_policy(repo, extraEnvironment=["DB_*"])
        assert run(repo, "sh -c 'echo it is $DB_PASSWORD'").output == "it is [masked]\n"

    def test_an_unwritable_cache_folder_is_no_obstacle(self, repo, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
        assert run(repo, "sh -c 'echo $PYTHONPYCACHEPREFIX'").output.startswith("./.git/keep-coding/")


class TestLimitsAndEvidence:
    def test_the_policy_caps_the_plans_time_limit(self, repo):
        set_policy(repo, maxTimeoutMs=50)
        finished = run(repo, "sleep 20")
        assert (finished.stopped, finished.succeeded) == ("timeout", False)
        assert finished.attestation["timedOut"]

    def test_a_shorter_limit_of_the_plans_stands(self, repo):
        set_policy(repo, maxTimeoutMs=120_000)
        assert run(repo, "sleep 20", timeout_ms=50).stopped == "timeout"

    def test_too_much_output_is_no_pass(self, repo):
        set_policy(repo, maxOutputBytes=1000)
        finished = run(repo, "sh -c 'seq 2000'")
        assert (finished.stopped, finished.succeeded) == ("output-limit", False)
        assert finished.attestation["outputLimitExceeded"]

    def test_evidence_is_cut_but_output_for_parsing_is_whole(self, repo):
        finished = run(repo, "sh -c 'seq 300000; echo late >&2'", parse_stdout=True)
        assert finished.succeeded
        assert len(finished.raw_stdout.splitlines()) == 300_000
        assert len(finished.output) < MAX_EVIDENCE_BYTES + 100
        assert finished.output.startswith("1\n")
        assert finished.output.endswith("300000\nlate\n")

    def test_evidence_is_safe_to_commit(self, repo, isolated_home):
        repo.write({"noise": f"\x1b[31mred\x1b[0m {TOKEN} {isolated_home}/x {repo.root}/y\n"})
        assert run(repo, "cat noise").output == "red [masked] ~/x ./y\n"

    def test_progress_is_masked_and_can_cancel(self, repo):
        repo.write({"noise": f"using {TOKEN}\n"})
        shown = []

        def report(message):
            shown.append(message)
            if "using" in message:
                raise OperationalError("cancelled", "Cancelled.", "")

        with pytest.raises(OperationalError):
            run(
                repo,
                "sh -c 'cat noise; sleep 600'",
                executor=CommandExecutor(Repository.at(repo.root), report=report),
            )
        assert shown[0] == "Running sh -c 'cat noise; sleep 600'"
        assert shown[-1].endswith(" s · using [masked]")
        assert attested(repo)[-1]["outcome"] == "interrupted"


class TestWriteRules:
    def test_a_write_outside_the_allowed_scopes_denies_the_run(self, repo):
        repo.commit({"out/kept": "", ".gitignore": "*.log\n"})
        set_policy(repo, allowedWriteScopes=["out/**"])
        assert run(repo, "touch out/new run.log").attestation["producedFiles"] == ["out/new"]
        assert "it wrote stray" in denial(repo, "touch stray").message

    def test_without_a_sandbox_denied_writes_are_found_afterwards(self, repo):
        set_policy(repo, sandbox="process", projectWrites="deny")
        assert "write-audited" in run(repo, "true").attestation["capabilities"]
        denial(repo, "touch stray")

    @pytest.mark.parametrize(
        "fields",
        [
            {"network": "deny"},
            {"requiredCapabilities": ["filesystem-confined"]},
            {"requiredCapabilities": ["process-isolated"]},
        ],
    )
    def test_a_missing_capability_denies_the_run(self, repo, fields):
        set_policy(repo, sandbox="process", **fields)
        assert "requires" in denial(repo, "touch made").message
        assert not (repo.root / "made").exists()

    def test_a_broken_bubblewrap_denies_the_run_with_its_cause(self, repo, tmp_path, monkeypatch):
        put_on_path(monkeypatch, tmp_path / "tools", "bwrap", "echo no namespaces >&2; exit 1")
        set_policy(repo, sandbox="bubblewrap")
        assert "no namespaces" in denial(repo, "true").message


class TestAttestations:
    def test_a_run_is_attested_with_no_journal(self, repo):
        repo.commit({"a.txt": "a"})
        finished = run_outside_phase(Repository.at(repo.root), "cat a.txt", "learning")
        (logged,) = attested(repo)
        with open(shutil.which("cat"), "rb") as program:
            assert logged["executableSha256"] == hashlib.file_digest(program, "sha256").hexdigest()
        assert logged["outputSha256"] == hashlib.sha256(b"a").hexdigest()
        assert logged["inputTreeHash"] == repo.git("rev-parse", "HEAD^{tree}")
        assert (logged["outcome"], logged["purpose"], logged["policySource"]) == (
            "ran",
            "learning",
            "default",
        )
        assert "PATH" in logged.pop("environmentKeys")
        assert finished.attestation == logged

    def test_it_holds_no_secret_and_no_home(self, repo, isolated_home):
        program = script(isolated_home / "bin/make", "exit 0")
        carried = json.dumps(run(repo, f"{program} {TOKEN}").attestation) + json.dumps(attested(repo))
        assert attested(repo)[-1]["executablePath"] == "~/bin/make"
        assert TOKEN not in carried
        assert str(isolated_home) not in carried

    def test_a_changed_program_gets_a_new_hash(self, repo, tmp_path, monkeypatch):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        hashes = []
        for filling in "ab":
            program = script(repo.root / "big", "exit 0\n#" + filling * 300_000)
            os.utime(program, (0, 0))
            hashes += [run(repo, "./big").attestation["executableSha256"] for _ in range(2)]
            assert hashes[-1] == hashes[-2] == hashlib.sha256(program.read_bytes()).hexdigest()

    def test_a_torn_line_costs_only_itself(self, repo):
        run(repo, "echo first")
        with policy_path(repo).with_name("attestations.jsonl").open("a") as log:
            log.write('{"version": 1, "outc')
        run(repo, "echo second")
        logged = repo.ok("policy", "log")["attestations"]
        assert [each["command"] for each in logged] == ["echo first", "echo second"]

    def test_it_says_what_ran_how_it_ended_and_when(self, repo):
        finished = run(repo, "sh -c 'echo out; exit 3'")
        (logged,) = attested(repo)
        assert (logged["exitCode"], logged["timedOut"], logged["outputLimitExceeded"]) == (3, False, False)
        assert logged["startedAt"] <= logged["finishedAt"]
        assert logged["environmentKeys"] == sorted(logged["environmentKeys"])
        assert (logged["version"], finished.raw_stdout, "producedFiles" in logged) == (1, b"", False)

    def test_options_that_we_added_change_the_commands_hash(self, repo):
        for argv in (None, ["echo", "--report"]):
            run(repo, "echo", argv=argv)
        assert len({each["commandSpecHash"] for each in attested(repo)}) == 2

    def test_a_denial_is_logged_with_its_reason(self, repo, deploy):
        assert denial(repo, "deploy").message == attested(repo)[-1]["reason"]
