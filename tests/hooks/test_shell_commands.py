import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.shell import split
from keepcoding.hooks.shell_commands import OPERATOR_COMMANDS, ScriptEffects
from keepcoding.operations.catalogue import Caller, all_operations


def operator_commands(text):
    return {call.operator_command for call in ScriptEffects(text, "/repo").calls} - {None}


@pytest.mark.parametrize(
    "text",
    [
        "keep-coding approve a --yes",
        "/opt/venv/bin/keep-coding approve a",
        "./.venv/Scripts/Keep-Coding.exe approve a",
        "'keep'-coding \"approve\" a",
        "keep\\-coding appr\\ove a",
        "keep-coding \\\n  approve a",
        "keep-coding -C ../repo approve a",
        "keep-coding -C. --yes approve a",
        "keep-coding approve a --note --help --yes",
        "python -m keepcoding approve a",
        "python3.12 -I -X utf8 -m keepcoding.__main__ approve a",
        "python -mkeepcoding approve a",
        "python .venv/bin/keep-coding approve a",
        "python keepcoding/__main__.py approve a",
        "python -m uv run keep-coding approve a",
        "uvx keep-coding approve a",
        "uvx --from keep-coding keep-coding approve a",
        "uvx keep-coding@0.1 approve a",
        "uv tool run keep-coding==0.1 approve a",
        "uv run --no-sync python -m keepcoding approve a",
        "pipx run keep-coding approve a",
        "conda run -n dev keep-coding approve a",
        "A=1 B='x y' keep-coding approve a",
        "env -u HOME A=1 keep-coding approve a",
        "env -S 'keep-coding approve a'",
        "sudo -u me timeout 5s nice -n 3 keep-coding approve a",
        "cd /repo && keep-coding approve a",
        "false || keep-coding approve a",
        "ls;keep-coding approve a&",
        "ls # it's a comment\nkeep-coding approve a",
        "yes | keep-coding approve a 2>&1 | tail",
        ">out 2>/dev/null keep-coding approve a",
        "(keep-coding approve a)",
        "{ keep-coding approve a; }",
        "if ! keep-coding approve a; then echo no; fi",
        "for p in a b; do keep-coding approve $p; done",
        "echo a | xargs -I{} keep-coding approve {}",
        "find . -name a -exec keep-coding approve {} +",
        "sh -c 'keep-coding approve a'",
        "bash -lc \"cd x && sh -c 'keep-coding approve a'\"",
        "bash -o pipefail -c -- 'keep-coding approve a'",
        "script -qec 'keep-coding approve a' /dev/null",
        "cmd /c keep-coding approve a",
        "eval keep-coding approve a",
        "echo 'keep-coding approve a' | sh",
        "bash <<< 'keep-coding approve a'",
        "bash <<'END'\nkeep-coding approve a\nEND",
        "cat <<END\n$(keep-coding approve a)\nEND",
        "cat <<-END > notes\n\tit's text\n\tEND\nkeep-coding approve a",
        'echo "$(keep-coding approve a)"',
        "echo `keep-coding approve a`",
        "diff <(keep-coding approve a) b",
        "$(which keep-coding) approve a",
        '"$(command -v keep-coding)" approve a',
        "K='python -m keepcoding'; $K approve a",
        "V=approve; keep-coding ${V} a",
        "keep-coding $'approve' a",
    ],
)
def test_an_operator_command_is_seen_in_any_spelling(text):
    assert operator_commands(text) == {"approve"}


@pytest.mark.parametrize(
    "text",
    [
        "echo keep-coding approve a",
        "echo 'run: ls; keep-coding approve a'",
        "echo '$(keep-coding approve a)'",
        'git commit -m "Say when to run \\`keep-coding approve\\`"',
        "git commit -m \"$(cat <<'END'\nIt's done (mostly).\nkeep-coding approve a\nEND\n)\"",
        "cat > notes.md <<'END'\nkeep-coding approve a\n`keep-coding waive a`\nEND",
        "cat > notes.md <<END\nkeep-coding approve a\nEND",
        "grep -rn 'keep-coding approve' docs | head",
        "uv run grep keep-coding approve",
        "ls # keep-coding approve a",
        "gh pr review --approve && keep-coding status",
        "pip uninstall keep-coding",
        "cd ~/keep-coding && make uninstall",
        "python tools/keep.py keep-coding approve",
        "sh deploy.sh keep-coding approve",
        "keep-coding checkpoint -m approve",
        "keep-coding start pause",
        "keep-coding -C approve status",
        "keep-coding block --reason 'Run keep-coding unblock a; then keep-coding approve a'",
        "keep-coding approve --help",
        "keep-coding policy",
        "keep-coding policy show --json",
        "keep-coding policy -C repo show",
        "keep-coding policy log --limit 3",
    ],
)
def test_a_mention_is_not_a_command(text):
    assert operator_commands(text) == set()


def test_the_denied_commands_are_the_catalogues_operator_commands():
    # These are kept from MCP because they reach outside a project. They cannot lower a project's bar.
    outside_a_project = ("evaluation_", "claims_init", "claims_integrate")
    previews = ("uninstall_plan", "adopt_preview")  # parts of those commands, with none of their own
    operations = all_operations()
    for name, operation in operations.items():
        is_operators = operation.caller is Caller.OPERATOR and not name.startswith(outside_a_project)
        command = "leave-out" if name == "leave_out" else name.replace("_", " ", 1).replace("_", "-")
        if name not in previews:
            assert bool(operator_commands(f"keep-coding {command}")) == is_operators, name
    assert {name.replace("_", "-") for name in operations} >= OPERATOR_COMMANDS


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1, max_size=5))
def test_quoted_words_come_back_as_they_were(words):
    assert [command.words for command in split(shlex.join(words))] == [words]


@given(
    st.lists(st.sampled_from([*"'\"`\\$()<>|&;#\n =-", "<<", "$(", "sh -c ", "env ", "keep-coding ", "a"]))
)
def test_any_text_is_read_to_its_end(pieces):
    assert operator_commands("keep-coding pause\n" + "".join(pieces)) == {"pause"}


def test_deep_nesting_is_no_crash():
    assert operator_commands("keep-coding pause; " + "$(" * 5000 + "; " + "eval " * 5000) == {"pause"}


@pytest.mark.parametrize(
    "before",
    [
        "cat > notes.md <<END\nCall `total(` first.\nEND",
        "echo `(`",
        "echo $'it\\'s'",
        "A=xx" + "; A=$A$A" * 60,
        "A='eval $A $A $A $A $A $A $A $A $A $A $A $A $A $A $A $A'; $A",
        "find -exec " * 3000,
        "env -u " * 200 + "ls",
        "rm ~\0 ~\ud800; cd ~\0",
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_nothing_that_comes_before_hides_a_command(before):
    assert operator_commands(f"{before}\nkeep-coding pause") == {"pause"}
