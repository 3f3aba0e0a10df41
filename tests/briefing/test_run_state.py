import json

from keepcoding.briefing.run_state import read_agents, run_lock


def test_agents_are_listed_only_while_the_run_holds_its_lock(tmp_path):
    assert (read_agents(tmp_path), list(tmp_path.iterdir())) == ([], [])
    lock = run_lock(tmp_path)
    assert lock.acquire()
    agent = {"phase": "build", "step": "working", "startedAt": "2026-01-01T00:00:00Z", "log": "1.log"}
    (tmp_path / "run/agents.json").write_text(json.dumps({"pid": 1, "agents": [agent]}))
    (tmp_path / "run/1.log").write_text("".join(f"line {number}\n" for number in range(5000)))
    (found,) = read_agents(tmp_path)
    assert (found.phase, found.step, found.started_at) == ("build", "working", agent["startedAt"])
    assert found.latest_output.splitlines() == [f"line {number}" for number in range(4988, 5000)]
    lock.release()
    assert read_agents(tmp_path) == []
