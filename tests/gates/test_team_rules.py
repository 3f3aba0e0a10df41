import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.gates.team_rules import parse_rules, read_rules
from keepcoding.git.repository import Repository


def test_the_rules_come_from_the_commit_and_protect_themselves(repo):
    text = (
        b'\xef\xbb\xbfprotected = ["./api/**", "db"]\r\n\r\nchecks = ["ruff check"]\r\napprovePlan = true\r\n'
    )
    commit = repo.commit({"keep-coding.toml": text})
    repo.write({"keep-coding.toml": ""})
    rules = read_rules(Repository.at(repo.root), commit)
    assert (rules.checks, rules.approve_plan) == (["ruff check"], True)
    paths = ["api/v1/a.py", "db/schema.sql", "keep-coding.toml", "shop/api.py"]
    assert list(filter(rules.protects, paths)) == paths[:3]
    assert read_rules(Repository.at(repo.root), None) | rules == rules


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('protect = ["a"]', "protect: Unknown key. Did you mean `protected`?"),
        ("protected = [", "not valid TOML"),
        ('checks = "ruff check"', "checks: Input should be a valid list"),
        ('approvePlan = "no"', "approvePlan: Input should be a valid boolean"),
        ('protected = ["../a"]', "leaves the repository"),
        ('[policy]\nnetwork = "on"', "policy: Unknown key"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, named):
    with pytest.raises(RefusedError) as refusal:
        parse_rules(text)
    assert refusal.value.code == "invalid-rules"
    assert named in refusal.value.message
    assert "keep-coding.toml" in refusal.value.message
