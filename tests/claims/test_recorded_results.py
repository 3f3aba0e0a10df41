"""GraphKeeper's own graphs, and what it was seen to say of each."""

import json
import re
import shutil

from tests.claims.graphs import flags, load
from tests.support import Repo, shared


def codes_in(result):
    return sorted(set(re.findall(r"GK\d{3}", result.text)))


def test_every_recorded_case_agrees(tmp_path):
    expected = json.loads(shared("data/claim-graphs/expected.json").read_text())
    observed = {}
    for name, case in expected.items():
        repo = Repo.create(tmp_path / name)
        shutil.copytree(shared(f"data/claim-graphs/{name}"), repo.root, dirs_exist_ok=True)
        repo.commit()
        check, doctor = repo.cli("claims", "check"), repo.cli("claims", "doctor")
        observed[name] = {
            "check_exit": check.code,
            "codes": codes_in(check),
            "doctor_exit": doctor.code,
            "doctor_codes": codes_in(doctor),
            "queries": {
                subject: re.findall(r"claim_[0-9a-f]{8}", repo.cli("claims", "query", subject).out)
                for subject in case["queries"]
            },
        }
        assert repo.git("status", "--porcelain") == ""
        if check.code:
            assert codes_in(repo.cli("claims", "query", "anything")) == case["codes"]
    assert len(observed) == 15
    assert observed == expected


def test_appending_the_same_records_gives_graphkeepers_bytes(repo):
    source = Repo(shared("data/claim-graphs/request-flow"))
    shutil.copytree(source.root / "evidence", repo.root / "evidence")
    repo.write({"graph/entities.json": source.read("graph/entities.json").encode()})
    repo.write({"graph/claims.json": "[]\n", "graph/runs.json": "[]\n"})
    runs = load(source, "runs")
    for run in runs:
        opening = {name: run.get(name) for name in ("id", "started", "tool", "task")}
        repo.ok("claims", "append", "run", *flags(**opening, evidence=",".join(run["evidence"])))
    for claim in load(source, "claims"):
        fields = claim | claim.pop("source")
        repo.ok("claims", "append", "claim", *flags(**fields | {"source": None}))
    for run in runs:
        repo.ok("claims", "close", "run", *flags(id=run["id"], ended=run["ended"], verdict=run["verdict"]))
    for name in ("graph/claims.json", "graph/runs.json"):
        assert repo.read(name) == source.read(name)
