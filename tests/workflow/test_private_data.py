import base64
import json
import socket

import pytest

from keepcoding.domain.credentials import parse_env_file, secret_values
from keepcoding.memory_api.agent import Memory
from keepcoding.system.secrets.private_data import anonymize, portable_command
from keepcoding.system.secrets.scanner import find_secrets, mask_secrets
from keepcoding.workflow.checkpoint.evidence import without_test_parameters
from tests.gates.test_secrets import RANDOM, TOKEN, everything_stored
from tests.projects import GOOD_CART, checkpoint, passes, phase, refusals, started

PASSWORD = "Winter-Garden-42"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def everything_committed(repo):
    return repo.git("log", "--all", "--patch", "--no-ext-diff", "--format=%B")


def attempts(repo):
    return repo.ok("status")["phases"][0]["attempts"]


def test_env_files_are_read_as_people_write_them():
    text = 'export A_KEY="a \\"b\\" # c"\n\n  B = \'d#e\' # note\nC=f#g # note\n# D=no\nE=\nF="h\ni"\n'
    assert dict(parse_env_file(text)) == {"A_KEY": 'a "b" # c', "B": "d#e", "C": "f#g", "E": "", "F": "h\ni"}


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("SMTP_PASS", "hunter2", ["hunter2"]),
        ("DB_PASSWORD_PROD", "correct-horse-battery", ["correct-horse-battery"]),
        ("DATABASE_URL", "postgres://app:p%40ss-W1nter@db/app", ["p%40ss-W1nter", "p@ss-W1nter"]),
        ("SLACK_WEBHOOK_URL", f"https://hooks.chat.test/services/{RANDOM}", [RANDOM]),
        *(
            ("DB_PASSWORD", each, [])
            for each in (
                "postgres",
                "dev",
                "dev-secret-key",
                "dev-secret-change-in-production",
                "change-me-now",
            )
        ),
        ("DB_PASSWORD", "/run/secrets/db_password", []),
        ("JWT_ISSUER", "shop-backend", []),
        ("JWT_EXPIRES_IN", "3600000ms", []),
        ("AUTH_URL", "http://localhost:3000/api/auth", []),
        ("GOOGLE_APPLICATION_CREDENTIALS", "./keys/service.json", []),
    ],
)
def test_which_values_are_known_secrets(name, value, expected):
    assert secret_values(name, value) == expected


@pytest.mark.parametrize(
    "text",
    [
        f"//registry.corp.net/:_auth={encoded(f'ci:{PASSWORD}')}",
        f"//registry.corp.net/:_password={encoded(PASSWORD)}",
        json.dumps({"auths": {"corp.net": {"auth": encoded(f"ci:{PASSWORD}")}}}),
        f"Authorization: Basic {encoded(f'ci:{PASSWORD}')}",
        f"kind: Secret\ndata:\n  stripe: {encoded(PASSWORD)}",
        f"data:\n  .dockerconfigjson: {encoded(json.dumps({'auth': encoded(f'ci:{PASSWORD}')}))}",
        "client-key-data: " + encoded("-----BEGIN RSA " + f"PRIVATE KEY-----\n{RANDOM * 3}\n"),
        f"blob = '{encoded(TOKEN)}'",
    ],
    ids=range(8),
)
def test_credentials_in_base64_are_found(text):
    (secret,) = find_secrets(text)
    assert secret.value in text and secret.value not in mask_secrets(text)


@pytest.mark.parametrize(
    "text",
    [
        f"Authorization: Basic {encoded('user:password')}",
        f"kind: Secret\ndata:\n  username: {encoded('shop-backend')}\n  password: {encoded('change-me')}",
        f"greeting: {encoded('Hello there, world')}",
        'url = "postgres://app:fake-Passw0rd-1@db.internal/app"',
    ],
)
def test_plainly_fake_credentials_are_not(text):
    assert find_secrets(text) == []


def test_values_from_ignored_env_files_and_the_environment_are_secret_everywhere(shop, monkeypatch):
    monkeypatch.setenv("PAYMENTS_KEY", "kq7Zp2Lx9w")
    shop.commit({".gitignore": "local/\n", "compose.yaml": "POSTGRES_PASSWORD: shop-db-1"})
    shop.write({"local/.env.dev": f'\ufeffexport DB_PASSWORD="{PASSWORD}"\r\nPG_PASS=shop-db-1\r\n'.encode()})
    started(shop).write({"shop/cart.py": GOOD_CART, "shop/a.ini": PASSWORD, "shop/b.ini": "kq7Zp2Lx9w"})
    refused = checkpoint(shop)
    assert refusals(refused, "secrets") == [("secret", "shop/a.ini"), ("secret", "shop/b.ini")]
    assert "DB_PASSWORD from local/.env.dev" in refused.text

    text = f"Log in with {PASSWORD} or kq7Zp2Lx9w"
    shop.write({"shop/a.ini": "shop-db-1", "shop/b.ini": None})
    shop.ok("decide", text, "--rationale", text)
    with Memory(shop.root) as memory:
        memory.remember(text)
    shop.ok("claims", "infer", "--subject", text, "--predicate", "uses", "--object", text, "--basis", text)
    shop.ok("claims", "append", "run", "--started", "2026-01-01T00:00:00Z", "--tool", text, "--task", text)
    shop.ok("checkpoint", "-m", text)
    everything = (
        refused.text + everything_committed(shop) + everything_stored(shop).decode("latin-1")
    ).lower()
    assert "garden" not in everything and "kq7zp2" not in everything


def test_claims_refuse_a_secret_in_evidence_or_in_a_staged_edit(shop):
    shop.ok("claims", "init")
    shop.commit()
    shop.write({".keep-coding/evidence/login.log": f"sent {TOKEN}\n"})
    run = ("claims", "append", "run", "--started", "2026-01-01T00:00:00Z", "--tool", "me")
    assert "evidence/login.log:1 holds a secret" in shop.cli(*run, "--evidence", "evidence/login.log").err
    shop.git("add", "-A")
    assert "adds a secret" in shop.cli("claims", "pre-commit").err


@pytest.mark.parametrize("smudges", [True, False])
def test_content_that_a_filter_stores_elsewhere_is_searched(shop, tmp_path, smudges):
    new = tmp_path / "new"
    clean = f"cat >{new}; h=$(git hash-object --no-filters {new}); mv {new} {tmp_path}/$h; echo $h"
    shop.git("config", "filter.store.clean", clean)
    if smudges:
        shop.git("config", "filter.store.smudge", f"cat {tmp_path}/$(cat)")
    shop.commit({".gitattributes": "*.csv filter=store"})
    started(shop).write({"shop/cart.py": GOOD_CART, "shop/accounts.csv": f"ci,{TOKEN}\n"})
    assert refusals(checkpoint(shop), "secrets") == [("secret", "shop/accounts.csv")]


def test_a_made_up_password_in_a_test_costs_no_attempt_and_the_advice_works(shop):
    started(shop, phase(allowedScope=["**"]))
    shop.write({"shop/cart.py": GOOD_CART, "tests/login.test.ts": 'const password = "Sup3rS3cret!Pass"'})
    assert "fake-Passw0rd-1" in checkpoint(shop).text and attempts(shop) == 0
    shop.write({"tests/login.test.ts": 'const password = "fake-Sup3rS3cret!Pass"'})
    passes(shop)


def test_a_commit_holds_derived_evidence_and_nothing_of_this_machine(
    shop, tmp_path, monkeypatch, isolated_home
):
    monkeypatch.setenv("LOGNAME", "patsmith")
    monkeypatch.setattr(socket, "gethostname", lambda: "pats-laptop.corp.net")
    test = """
        import pytest

        @pytest.mark.parametrize("row", open("rows.csv").read().split())
        def test_import(row):
            print(row)
    """
    shop.commit({".gitignore": "rows.csv\n", "tests/test_rows.py": test})
    shop.write({"rows.csv": "ann@example.com"})
    private = f"As patsmith on pats-laptop, see {tmp_path}/notes.txt and {isolated_home}/x"
    started(
        shop, phase(goal=private, acceptanceCommands=[f"python -m pytest -s {shop.root}/tests/test_rows.py"])
    )
    shop.write({"shop/cart.py": GOOD_CART})
    shop.ok("decide", private, "--rationale", private)
    shop.ok("assume", "add", private, "--confidence", "0.9")
    shop.ok("claims", "capture", "python -c \"import os; print(os.environ['LOGNAME'], os.__file__)\"")
    shop.ok("checkpoint", "-m", private)

    committed = everything_committed(shop)
    assert '"evidence":"1 passed, output sha256 ' in committed
    for text in (
        "ann@example.com",
        "patsmith",
        "pats-laptop",
        str(tmp_path.parent),
        "/bin/python",
        "/lib/python",
    ):
        assert text not in committed
    assert b"ann@example.com" in everything_stored(shop)
    shop.ok("dashboard", "--export", tmp_path / "export")
    published = shop.cli("pr-description").out + "".join(
        each.read_text() for each in tmp_path.glob("export/*")
    )
    assert "patsmith" not in published and str(tmp_path) not in published
    plain = shop.cli("verify")
    assert "consistent, and were not replayed" in plain.out and "verified" not in plain.out.lower()
    assert "Verified" in shop.cli("verify", "--replay").out
    shop.ok("claims", "doctor")


def test_routes_and_quoted_arguments_keep_their_meaning(isolated_home):
    text = "GET /api/users/1, https://example.com/usr/bin and src/usr/bin at the root"
    assert anonymize(text, "/repo") == text
    assert anonymize("Read /repo/a.py, not /usr/lib/x/y.py.", "/repo") == "Read ./a.py, not [path]/y.py."
    command = f"{isolated_home}/bin/t --root=/repo --in={isolated_home}/a '/repo/b' /repository"
    assert (
        portable_command(command, "/repo") == f"~/bin/t --root=. --in={isolated_home}/a '/repo/b' /repository"
    )
    assert without_test_parameters("Fail: a.py::t[x, [y]-z], b.py::u[w].") == "Fail: a.py::t[…], b.py::u[…]."
