import pytest

from keepcoding.run import starts
from tests.run.agents import Agent


@pytest.fixture
def agent(shop, tmp_path, monkeypatch):
    """In this process, the waits between retries are a hundredth as long."""
    quick = {cause: tuple(each / 100 for each in waits) for cause, waits in starts.BACK_OFF.items()}
    monkeypatch.setattr(starts, "BACK_OFF", quick)
    return Agent(shop, tmp_path / "agent")
