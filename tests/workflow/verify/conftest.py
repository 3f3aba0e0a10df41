import pytest

from tests.clones import clone_of, origin


@pytest.fixture
def clone(tmp_path, tmp_path_factory):
    return clone_of(origin(tmp_path_factory), tmp_path / "clone")


@pytest.fixture
def refused():
    """Verify, require a refusal, and return the codes of the errors by phase; None has those of no phase."""

    def verify(repo, *options, code=1):
        result = repo.cli("verify", *options, "--json")
        assert (result.code, result.json.get("passed")) == (code, False), result.text
        found = {}
        for holder in [*result.json["checkpoints"], {"phase": None, **result.json}]:
            if codes := {each["code"] for each in holder["findings"] if each["severity"] == "error"}:
                assert not holder["passed"]
                found[holder["phase"]] = codes
        return found

    return verify
