"""Clones of one project with two checkpoints and a third phase to go, and a forger who recomputes hashes."""

import json

from keepcoding.domain.receipt import as_file, digest_of
from tests.projects import CHECK, FILES, GOOD_CART, passes, phase, started
from tests.support import Repo

TAX_CHECK = "python -S check_tax.py"
TAX = "RATE = 20\n"
PHASES = (
    phase("cart"),
    phase("tax", acceptanceCommands=[TAX_CHECK], dependencies=["cart"]),
    phase("ship", dependencies=["tax"]),
)

_origins = {}


def origin(tmp_path_factory):
    """Made once for each test process, and never changed. The tag `before` is where the project began."""
    base = tmp_path_factory.getbasetemp()
    if base not in _origins:
        repo = Repo.create(tmp_path_factory.mktemp("origin") / "shop")
        repo.commit(
            {**FILES, "check_tax.py": "from shop.tax import RATE\n\nassert RATE == 20, 'wrong rate'\n"}
        )
        repo.git("tag", "before")
        started(repo, *PHASES)
        repo.ok("decide", "Count with len", "--rationale", "Prices are always a list")
        repo.ok("usage", "--tokens", 700)
        repo.write({"shop/cart.py": GOOD_CART})
        passes(repo)
        do_phase(repo, {"shop/tax.py": TAX})
        _origins[base] = repo
    return _origins[base]


def clone_of(source, folder, *options):
    source.git("clone", "-q", "--template=", *options, source.root.as_uri(), folder)
    return Repo(folder.resolve())


def do_phase(repo, files, *named):
    repo.ok("start", *named)
    repo.write(files)
    return passes(repo)


def new_project(repo, id, files, **fields):
    """One phase, checked and checkpointed, and left unfinished."""
    started(repo, phase(id, **{"acceptanceCommands": [CHECK], "allowedScope": ["**"], **fields}))
    repo.write(files)
    passes(repo)


def proof_file(repo, pattern):
    (found,) = repo.root.glob(f".keep-coding/**/{pattern}")
    return found


def evidence_of(repo, phase_id):
    """Return the part of the graph that holds a checkpoint's claims and their evidence."""
    return proof_file(repo, f"claim-parts/*-{phase_id}-*.json")


def receipt_of(repo, phase_id):
    return proof_file(repo, f"receipts/*-{phase_id}-*.json")


def forge(repo, phase_id, change):
    """Change a receipt and recompute its digest."""
    path = receipt_of(repo, phase_id)
    receipt = json.loads(path.read_text())
    change(receipt)
    path.write_bytes(as_file({**receipt, "digest": digest_of(receipt)}))


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def amend_commit(repo):
    repo.git("add", "-A")
    repo.git("commit", "-q", "--amend", "--no-edit")
