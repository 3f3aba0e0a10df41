import json

import pytest

from keepcoding.domain.policy import Policy
from keepcoding.execution.removed_variables import RemovedVariables
from keepcoding.git.repository import Repository
from tests.projects import GOOD_CART, checkpoint, passes, phase, plan, started
from tests.running import script

VALUE = "postgres://app:kq7Zp2" + "Lx9w@localhost/shop_test"
SETTINGS = "from pydantic_settings import BaseSettings\nclass Settings(BaseSettings):\n"
READS_IT = (
    "import os\nopen(os.path.expanduser('~/seen'), 'w').write(os.environ.get('DATABASE_URL', 'fallback'))\n"
)


def uses(repo, monkeypatch, name, files):
    monkeypatch.setenv(name, VALUE)
    repo.commit({".gitignore": ".env\nlocal.py\n", **files})
    return RemovedVariables(Repository.at(repo.root), Policy()).uses("HEAD", {}).get(name)


@pytest.mark.parametrize(
    ("name", "path", "text"),
    [
        ("DATABASE_URL", "src/db.ts", "const { DATABASE_URL } = process.env // see the README"),
        ("DATABASE_URL", "db.go", 'url := os.Getenv("DATABASE_URL")'),
        ("DATABASE_URL", "src/cli.rs", '#[arg(env = "DATABASE_URL")]'),
        ("DATABASE_URL", "package.json", '{"scripts": {"test": "migrate $DATABASE_URL && vitest"}}'),
        ("DATABASE_URL", "Makefile", "test:\n\tmigrate $(DATABASE_URL)"),
        ("DATABASE_URL", "compose.yaml", "environment:\n  - DATABASE_URL"),
        ("DATABASE_URL", "tox.ini", "passenv = HOME DATABASE_URL CI"),
        ("APP_DB_URL", "tox.ini", "passenv = APP_*"),
        ("DATABASE_URL", "config.py", SETTINGS + "    database_url: str = 'sqlite:///dev.db'"),
        ("APP_DB_URL", "config.py", SETTINGS + "    model_config = {'env_prefix': 'app_'}\n    db_url: str"),
        (
            "APP_DB__URL",
            "config.py",
            SETTINGS + "    env_prefix = 'APP_'\n    db: Db\nclass Db:\n    url: str",
        ),
        ("APP_DB_URL", "config.go", 'type C struct{ DbUrl string }\nenvconfig.Process("app", &c)'),
        ("APP_DB_URL", "config.js", "const get = (key) => process.env[`APP_${key}`]\nget('DB_URL')"),
        ("TEST_DB_URL", "config.py", 'os.getenv(f"{stage}_DB_URL")'),
        ("DATABASE_URL", "settings.py", "import dj_database_url"),
        ("DATABASE_URL", "api/.env", "DATABASE_URL=sqlite:///dev.db"),
        ("DATABASE_URL", "local.py", "os.getenv('DATABASE_URL')"),
        ("DATABASE_URL", "db.ts", "class Db {\n  #url = process.env.DATABASE_URL\n}"),
        ("DATABASE_URL", "db.py", 'A = """\n"""\nos.getenv("DATABASE_URL")\nB = """\n"""'),
        ("PYTEST_DB", "conftest.py", "os.getenv('PYTEST_DB')"),
    ],
)
def test_a_use_is_found(repo, monkeypatch, name, path, text):
    assert uses(repo, monkeypatch, name, {path: text}) == path


def test_prose_comments_and_workflows_are_no_use(repo, monkeypatch):
    files = {
        "README.md": "Set GITHUB_TOKEN",
        ".github/workflows/ci.yml": "env: {GITHUB_TOKEN: x}",
        ".gitlab-ci.yml": "script: echo $GITHUB_TOKEN",
        "app.py": '"""Publishing needs\nGITHUB_TOKEN."""\nMY_GITHUB_TOKEN_COUNT = 1  # not GITHUB_TOKEN\n',
        "app.ts": "/**\n * GITHUB_TOKEN\n */\nconst github_token = login('GITHUB') // GITHUB_TOKEN",
        "config.py": SETTINGS + "    token: str",
        ".env": f"GITHUB_TOKEN={VALUE}",
    }
    assert uses(repo, monkeypatch, "GITHUB_TOKEN", files) is None


@pytest.mark.parametrize(("answer", "seen"), [("allow", VALUE), ("deny", "fallback")])
def test_nothing_runs_until_the_operator_answers_once(shop, monkeypatch, isolated_home, answer, seen):
    monkeypatch.setenv("DATABASE_URL", VALUE)
    started(shop, phase(acceptanceCommands=["python shop/probe.py"]))
    shop.write({"shop/cart.py": GOOD_CART, "shop/probe.py": READS_IT})
    for result in (checkpoint(shop), shop.cli("index", "--learn", "python shop/probe.py", "--json")):
        assert (result.code, result.json["error"]["code"]) == (1, "variable-removed")
        assert (
            f"`keep-coding policy {answer} --env DATABASE_URL`" in result.text and "kq7Zp2" not in result.text
        )
    assert not (isolated_home / "seen").exists()
    assert shop.ok("status")["phases"][0]["attempts"] == 0

    shop.ok("policy", "deny" if answer == "allow" else "allow", "--env", "DATABASE_URL", "--yes")
    shop.ok("policy", answer, "--env", "DATABASE_URL", "--yes")
    passes(shop)
    assert (isolated_home / "seen").read_text() == seen
    assert ("DATABASE_URL" in shop.ok("verify", "--replay")["removedVariables"]) is (answer == "deny")


def test_plan_save_asks_already_unless_the_command_sets_the_variable(shop, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", VALUE)
    shop.commit({"check.py": READS_IT})
    shop.ok("init", stdin="Add discounts to the cart")

    def warnings(command):
        document = json.dumps(plan(phase(acceptanceCommands=[command])))
        return " ".join(shop.ok("plan", "save", "-", stdin=document)["warnings"])

    assert "policy deny --env DATABASE_URL" in warnings("python check.py")
    assert "DATABASE_URL" not in warnings("DATABASE_URL=sqlite:// python check.py")
    shop.ok("start")
    shop.write({"shop/cart.py": GOOD_CART})
    passes(shop)


def test_a_git_hook_and_a_replay_ask_too(shop, monkeypatch):
    shop.commit({"shop/db.py": READS_IT})
    script(shop.root / ".git/hooks/pre-commit", 'test -n "$LINT_TOKEN"')
    monkeypatch.setenv("LINT_TOKEN", "1")
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert "LINT_TOKEN (used by the pre-commit hook)" in checkpoint(shop).json["error"]["message"]
    shop.ok("policy", "allow", "--env", "LINT_TOKEN", "--yes")
    passes(shop)

    monkeypatch.setenv("DATABASE_URL", VALUE)
    replay = shop.cli("verify", "--replay")
    assert (
        replay.code == 1 and "did not run" in replay.out and "policy allow --env DATABASE_URL" in replay.out
    )
