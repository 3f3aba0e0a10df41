import pytest

from tests.projects import amend, phase, planned

MINE = "# my note, in no commit\n"


@pytest.fixture
def overwritten(shop):
    """The agent has replaced a file that the person had written before `start`, and given up."""
    planned(shop, phase("cart"), phase("tax")).write({"shop/mine.py": MINE})
    shop.ok("start", "cart")
    shop.write({"shop/mine.py": "gone = True\n"})
    shop.ok("block", "--reason", "It cannot be done")
    return shop


def refs(repo, folder):
    return repo.git("for-each-ref", "--format=%(refname)", f"refs/keep-coding/{folder}/").split()


def test_the_persons_last_copy_outlives_a_phase_that_has_no_heir(overwritten):
    overwritten.ok("approve", amend(overwritten, supersedePhaseIds=["cart"]).json["id"], "--yes")
    (saved,) = refs(overwritten, "saved")
    assert overwritten.saved(saved, "shop/mine.py") == MINE.strip()
    assert refs(overwritten, "baselines") == []


def test_an_heir_keeps_the_persons_last_copy_in_its_own_baseline(overwritten):
    assert amend(overwritten, supersedePhaseIds=["cart"], addPhases=[phase("basket")]).code == 0
    (pin,) = refs(overwritten, "baselines")
    assert overwritten.saved(pin, "shop/mine.py") == MINE.strip()
    assert refs(overwritten, "saved") == []
