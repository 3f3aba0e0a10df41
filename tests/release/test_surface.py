import pytest

from scripts.release import dashboard_keys, reference, source, surface
from scripts.release.variables import INTERNAL, VARIABLES

PROMISED = {
    "command start": {"--reopen", "argument 1"},
    "mcp tool block": {"reason: string", "requires reason"},
}


def test_every_promise_is_kept():
    promised = surface.from_text(surface.FILE.read_text(encoding="utf-8"))
    assert "gates[].findings[].code: string" in promised["reply checkpoint"]
    assert surface.breaks(promised, surface.current(), surface.changelog()) == []


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        ({"command start": {"--reopen", "--quiet", "argument 1"}, "command new": {"requires --id"}}, []),
        ({"mcp tool block": {"reason: string"}}, []),
        ({"command start": {"--again", "argument 1"}}, ["command start has lost --reopen"]),
        (
            {"command start": {"--reopen", "argument 1", "requires argument 1"}},
            ["command start now requires argument 1"],
        ),
    ],
)
def test_only_a_loss_or_a_new_demand_is_a_break(change, broken):
    assert surface.breaks(surface.from_text(surface.as_text(PROMISED)), PROMISED | change) == broken


def test_a_removed_command_is_a_break():
    assert surface.breaks(PROMISED, {}) == ["command start is gone", "mcp tool block is gone"]


@pytest.mark.parametrize(
    ("changelog", "allowed"),
    [
        ("## 2\n### Upgrading\n\n- Replace `start --reopen` with `start --again`.\n", True),
        ("## 2\n### Upgrading\n- `--reopened` and --reopen\n### Added\n- `--reopen`\n", False),
        ("## 3\n### Upgrading\n## 2\n### Upgrading\n- `--reopen`\n", False),
    ],
)
def test_a_break_needs_its_name_in_the_latest_upgrade_steps(changelog, allowed):
    now = PROMISED | {"command start": {"argument 1"}}
    assert (surface.breaks(PROMISED, now, changelog) == []) == allowed


def test_only_what_the_manual_shows_becomes_a_promise():
    now = {"reply log": {"events[].type: string", "events[].inner: string", "old: string"}}
    recorded = surface.to_record({"reply log": {"old: string"}}, now, "Each event has a `type`.")
    assert recorded == {"reply log": {"events[].type: string", "old: string"}}


def test_the_keys_of_a_page_are_listed_with_their_types():
    keys = dashboard_keys.keys_in({"events": [{"at": 1, "phase": None, "data": {"id": "a"}}]})
    assert list(keys) == [
        *("events: array", "events[]: object"),
        *("events[].at: number", "events[].phase", "events[].data: object"),
    ]


def test_the_reference_is_up_to_date():
    is_current = reference.FILE.read_text(encoding="utf-8") == reference.page()
    assert is_current, "Run scripts/snapshot"


def test_every_environment_variable_is_described():
    assert source.variables() - VARIABLES.keys() - INTERNAL == set(), "Add it to scripts/release/variables.py"
