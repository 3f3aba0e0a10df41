"""A command may have a folder and variables, in either of its two forms."""

import json

import pytest

from tests.projects import amend, checkpoint, gate, passes, phase, plan, planned, receipts, started, state

CHECK = "import os\nassert os.environ['WORD'] == 'a $b' and os.environ['PORT'] == '80'\nopen('data.txt')\n"
OBJECT = {"run": "python -S check.py", "cwd": "./my api/", "env": {"WORD": "a $b", "PORT": 80}}
TEXT = "cd 'my api' && WORD='a $b' PORT=80 python -S check.py"


def test_the_gates_the_receipt_and_a_replay_use_the_folder_and_the_variables(shop):
    shop.commit({"my api/check.py": CHECK, "my api/data.txt": ""})
    started(shop, phase(acceptanceCommands=[OBJECT])).write({"shop/notes.txt": "a"})
    passes(shop)
    assert [each["command"] for each in receipts(shop)[0]["commands"]] == [TEXT]
    assert shop.ok("verify", "--replay")["passed"]


def test_an_amendment_takes_the_object_form(shop):
    result = amend(planned(shop), addPhases=[phase("api", acceptanceCommands=[OBJECT])])
    assert result.code == 0, result.text
    assert json.dumps(TEXT) in shop.cli("plan", "show", "--json").out


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ({"run": "pytest", "cwd": "a/../../b"}, "`../b` leaves the repository"),
        ({"run": "pytest", "cdw": "a"}, "Did you mean `cwd`?"),
        ({"run": "pytest", "env": {"A B": "1"}}, "only letters, digits and underscores"),
        ({"run": "true", "cwd": "a"}, "cannot fail"),
        ({"cwd": "a"}, "run: This key is required"),
    ],
)
def test_a_bad_command_is_named_with_its_place(shop, command, reason):
    shop.ok("init", stdin="Extend the cart")
    result = shop.cli("plan", "save", "-", stdin=json.dumps(plan(phase(acceptanceCommands=[command]))))
    assert result.code == 1
    assert "phases[0].acceptanceCommands[0]" in result.text
    assert reason in result.text


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("cd api && python -S check.py", "`api`, which does not exist"),
        ("env -C api python -S check.py", "`api`, which does not exist"),
        ("cd outside && python -S check.py", "`outside`, which is a link that leaves the repository"),
    ],
)
def test_a_folder_that_cannot_be_used_is_named_and_costs_no_attempt(shop, command, reason):
    (shop.root / "outside").symlink_to(shop.root.parent)
    shop.commit()
    started(shop, phase(acceptanceCommands=[command])).write({"shop/notes.txt": "a"})
    result = checkpoint(shop)
    assert (result.code, state(shop)[1]) == (3, 0)
    assert reason in gate(result, "acceptance")["findings"][0]["message"]
