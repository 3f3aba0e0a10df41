from dataclasses import replace

import pytest

from keepcoding.gates import secrets as gate
from keepcoding.git.repository import FILE_MODE, SUBMODULE_MODE, Change, Entry
from keepcoding.system.secrets.scanner import find_secrets, mask_secrets
from tests.gate_contexts import context_of, places
from tests.projects import GOOD_CART, checkpoint, passes, phase, receipts, refusals, started
from tests.running import set_policy

# Made up, and written in halves so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Zq8Lm2Xv7Rt4Kp9Wn3Bc6Hd1Fg5Js0Ya8Ue2"
RANDOM = "kD83nf7Qp2" + "Lz0Xw9Vb4Ty"
KEY_BODY = "MIIEowIBAAKCAQEA7x9Qm2Lp" + "Zr4Vt8Kc1Nw6Hy3Bd5Fj0Gs2Ua7Ee9Io4Xq8Ml1P"
LEAKS = [
    (f'token = "{TOKEN}"', TOKEN),
    ("id: " + "AKIA" + "Q7ZL2MXV4RT6KP3W", "Q7ZL2MXV4RT6KP3W"),
    (f'DB_PASSWORD = "{RANDOM}"', RANDOM),
    (f'{{"apiKey": "{RANDOM}"}}', RANDOM),
    (f"API_KEY={RANDOM} # prod", RANDOM),
    (f"API_KEY={RANDOM}\r", RANDOM),
    (f"I set API_KEY={RANDOM}. It worked", RANDOM),
    (f"Server=db;Password={RANDOM};", RANDOM),
    ("DB_PASSWORD=Xk9!mP2#" + "vL8qR4zT7", "vL8qR4zT7"),
    (f'DB_PASS = "{RANDOM}"', RANDOM),
    (f'ENCRYPTION_KEY = "{RANDOM}"', RANDOM),
    (f'"Authorization": "Bearer {RANDOM}"', RANDOM),
    (f'os.getenv("API_KEY", "{RANDOM}")', RANDOM),
    (f"ENV API_KEY {RANDOM}", RANDOM),
    (f"<password>{RANDOM}</password>", RANDOM),
    (f"client = Client('sk-proj-{RANDOM * 2}')", RANDOM),
    (f"export CLIENT_SECRET={RANDOM}", RANDOM),
    (f"url = 'postgres://app:{RANDOM}@db.internal:5432/app'", RANDOM),
    ("key = 'sk_" + "live_4eC39HqLyjWDarjtT1zdp7dc'", "4eC39HqLyjWDarjtT1zdp7dc"),
    ("slack = 'xox" + "b-2938471650192-4857392016475-Zq8Lm2Xv7Rt4Kp9Wn3Bc6Hd1'", "Zq8Lm2Xv7Rt4Kp9Wn3Bc6Hd1"),
    (
        "-----BEGIN RSA " + f"PRIVATE KEY-----\n{KEY_BODY}\n{KEY_BODY[::-1]}\n-----END RSA PRIVATE KEY-----",
        KEY_BODY,
    ),
]
HARMLESS = [
    'sha256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"',
    "uses: actions/checkout@8f4b7f84864484a7bf31766abe9204da3cbe65b3",
    '"integrity": "sha512-41Cifkg6e8TylSpdtTpeLVMqvSBEVzTttHvERD741+pnZ8ANv0004MRL43QKPDlK9cGvNp6NZWZUBlbGXYxxng=="',
    'token = os.environ["GITHUB_TOKEN"]',
    'password = "your-password-goes-here"',
    'api_key = "${SERVICE_API_KEY_V2}"',
    "token = parse_next_token_from_stream2",
    "postgresql://scott:tiger@db.internal:5432/app_database_2a4b",
    "token = self.v2.a1.get_x2_id",
    "the token 9f86d081884c7d659a2feaa0c55ad015 was parsed",
    'headers = {"Authorization": f"Bearer {access_token_from_the_server}"}',
    'TOKEN = "OpenParenthesisToken"',
    'request_id = "123e4567-e89b-12d3-a456-426614174000"',
    "aws_access_key_id = AKIAIOSFODNN7EXAMPLE",
]


@pytest.mark.parametrize(("text", "value"), LEAKS, ids=range(len(LEAKS)))
def test_a_secret_is_found_on_its_line_and_masked_without_moving_lines(text, value):
    assert [secret.line for secret in find_secrets(f"first\n{text}\n")] == [2]
    masked = mask_secrets(text)
    assert (value in masked, masked.count("\n")) == (False, text.count("\n"))


@pytest.mark.parametrize("text", HARMLESS)
def test_hashes_pins_and_placeholders_are_not_secrets(text):
    assert (find_secrets(text), mask_secrets(text)) == ([], text)


def everything_stored(repo):
    return b"".join(
        path.read_bytes() for path in (repo.root / ".git/keep-coding").rglob("*") if path.is_file()
    )


@pytest.mark.parametrize(("start", "encoding"), [("", "utf-8"), ("", "utf-16"), ("\0asm\n", "utf-8")])
def test_an_added_secret_is_refused_and_its_value_appears_nowhere(shop, start, encoding):
    started(shop).write({"shop/settings.ini": f"{start}token = {TOKEN}\n".encode(encoding)})
    result = checkpoint(shop)
    assert refusals(result, "secrets") == [("secret", "shop/settings.ini")]
    assert TOKEN not in result.text
    assert TOKEN.encode() not in everything_stored(shop)


def test_a_secret_that_was_already_there_may_be_moved_or_edited_around(shop):
    shop.commit({"shop/a.py": f"T = '{TOKEN}'\n", "shop/b.py": f"PASSWORD = '{RANDOM}'\n"})
    started(shop).git("mv", "shop/a.py", "shop/moved.py")
    shop.write(
        {"shop/b.py": f"import os\nPASSWORD = '{RANDOM}'\n", "shop/uv.lock": f'js-token = "{RANDOM[::-1]}"\n'}
    )
    passes(shop)


def test_a_secret_that_a_command_writes_is_refused(shop):
    shop.commit({"check.py": f"open('shop/out.txt', 'w').write('{TOKEN[:9]}' + '{TOKEN[9:]}')"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    assert refusals(checkpoint(shop), "secrets") == [("secret", "shop/out.txt")]


def test_a_secret_in_a_commit_made_during_the_phase_is_refused_even_once_removed(shop):
    started(shop).commit({"shop/settings.py": f"T = '{TOKEN}'\n"})
    shop.write({"shop/settings.py": "T = None\n"})
    assert refusals(checkpoint(shop), "secrets") == [("secret-in-history", "shop/settings.py")]
    shop.git("reset", "--soft", "HEAD~1")
    passes(shop)


def test_output_summaries_and_notes_are_masked(shop):
    shop.commit({"check.py": f"print('{TOKEN[:9]}' + '{TOKEN[9:]}')"})
    started(shop).write({"shop/cart.py": GOOD_CART})
    shop.ok("decide", f"Use {TOKEN}", "--rationale", TOKEN)
    shop.ok("failure", TOKEN)
    shop.ok("checkpoint", "-m", f"Log in with {TOKEN}")
    assert TOKEN not in shop.git("show", "HEAD")
    assert TOKEN.encode() not in everything_stored(shop)


def test_the_operator_can_allow_a_value_or_a_folder(shop):
    started(shop).write({"shop/a.py": f"T = '{TOKEN}'\n", "shop/fixtures/b.py": f"PASSWORD = '{RANDOM}'\n"})
    shop.ok("policy", "allow-secret", find_secrets(TOKEN)[0].fingerprint, "--yes")
    assert refusals(checkpoint(shop), "secrets") == [("secret", "shop/fixtures/b.py")]
    shop.ok("policy", "allow-secret", "shop/fixtures/**", "--yes")
    passes(shop)


def test_a_waiver_holds_for_that_value_only_and_goes_into_the_receipt(shop):
    started(shop, phase(maxAttempts=5)).write({"shop/a.py": f"PASSWORD = '{RANDOM}'\n"})
    checkpoint(shop)
    assert shop.cli("waive", "cart", "--reason", "x", "--finding", "nonesuch", "--yes").code == 1
    assert "Waived" in shop.cli("waive", "cart", "--reason", "A test account", "--yes").out
    shop.write({"shop/a.py": f"PASSWORD = '{RANDOM[::-1]}'\n"})
    assert refusals(checkpoint(shop), "secrets") == [("secret", "shop/a.py")]
    shop.write({"shop/a.py": f"PASSWORD = '{RANDOM}'\n"})
    passes(shop)
    assert [each["reason"] for each in receipts(shop)[0]["waivers"]] == ["A test account"]


def test_a_file_too_large_to_search_does_not_pass_unseen(shop, monkeypatch):
    monkeypatch.setattr(gate, "MAX_FILE_BYTES", 1000)
    started(shop).write({"shop/big.txt": "x" * 1001})
    assert refusals(checkpoint(shop), "secrets") == [("too-large-to-scan", "shop/big.txt")]


class TestTheVerdict:
    LEAK = f"T = '{TOKEN}'\n"

    def test_a_secret_costs_an_attempt_and_each_copy_is_named(self, repo):
        context = context_of(
            repo, {"gone.py": ""}, {"a.py": self.LEAK, "b.py": self.LEAK, "c.py": "1", "gone.py": None}
        )
        first, *rest = context.candidate.changes
        context.candidate = replace(context.candidate, changes=[first], own_changes=rest)
        verdict = gate.check(context)
        assert (places(verdict.findings), verdict.costs_attempt) == (
            [("secret", "a.py"), ("secret", "b.py")],
            True,
        )

    def test_a_file_at_the_limit_is_searched_and_a_larger_new_one_refuses_at_no_cost(self, repo, monkeypatch):
        monkeypatch.setattr(gate, "MAX_FILE_BYTES", len(self.LEAK))
        verdict = gate.check(
            context_of(repo, {"old": "x" * 99}, {"old": None, "moved": "x" * 99, "b": self.LEAK + "\n"})
        )
        assert (places(verdict.findings), verdict.costs_attempt) == ([("too-large-to-scan", "b")], False)
        assert places(gate.check(context_of(repo, {}, {"a": self.LEAK})).findings) == [("secret", "a")]
        assert gate.check(context_of(repo, {}, {"a": self.LEAK.replace(" = ", "=")})).findings == []

    @pytest.mark.parametrize(("name", "start"), [("uv.lock", ""), ("data.bin", "a\0\n")])
    def test_in_a_lock_file_or_binary_only_a_known_shape_counts(self, repo, name, start):
        text = f"{start}PASSWORD = '{RANDOM}'\n"
        assert gate.check(context_of(repo, {}, {name: text})).findings == []
        assert places(gate.check(context_of(repo, {}, {name: text + self.LEAK})).findings) == [
            ("secret", name)
        ]

    def test_the_password_in_a_registrys_address_counts_in_a_lock_file(self, repo):
        public = '"git+ssh://git@example.org/a/b.git#8f4b7f84864484a7bf318f4b7f84864484a7bf31"\n'
        private = f'"https://deploy:{RANDOM}@registry.corp.net/a/-/a-1.0.0.tgz"\n'
        after = {"yarn.lock": public, "package-lock.json": private, "data.bin": f"a\0\n{private}"}
        assert places(gate.check(context_of(repo, {}, after)).findings) == [("secret", "package-lock.json")]

    def test_a_secret_beside_a_file_that_is_too_large_still_costs_an_attempt(self, repo, monkeypatch):
        monkeypatch.setattr(gate, "MAX_FILE_BYTES", 100)
        context = context_of(repo, {"a": self.LEAK + "x" * 100}, {"a": self.LEAK, "b": "x" * 101})
        between = Entry(FILE_MODE, context.repo.write_blob(b"y" * 101))
        context.candidate = replace(context.candidate, overwritten=[Change("c", None, between)])
        verdict = gate.check(context)
        assert (places(verdict.findings), verdict.costs_attempt) == (
            [("too-large-to-scan", "b"), ("secret", "a")],
            True,
        )

    def test_the_policy_allows_a_folder_or_a_value(self, repo):
        set_policy(repo, allowedSecrets=["fixtures/**", find_secrets(TOKEN)[0].fingerprint])
        password = f"PASSWORD = '{RANDOM}'\n"
        context = context_of(repo, {}, {"a.py": self.LEAK, "b.py": password, "fixtures/c.py": password})
        assert places(gate.check(context).findings) == [("secret", "b.py")]

    def test_a_submodule_has_no_content_to_search(self, repo):
        context = context_of(repo, {}, {"a.py": self.LEAK})
        moved = Change("vendor", Entry(SUBMODULE_MODE, "1" * 40), Entry(SUBMODULE_MODE, "2" * 40))
        assert places(gate.added_secrets(context, [moved, *context.candidate.changes])) == [
            ("secret", "a.py")
        ]

    @pytest.mark.parametrize(
        ("before", "after", "found"),
        [
            ({"elsewhere.py": LEAK}, {}, [("secret-in-history", "a.py")]),
            ({}, {"a.py": LEAK}, [("secret", "a.py")]),
            ({"a.py": LEAK}, {}, []),
            ({"b.py": LEAK}, {"b.py": None}, []),
        ],
    )
    def test_history_is_blamed_only_for_a_secret_that_is_new_and_in_no_file(self, repo, before, after, found):
        context = context_of(repo, before, after)
        between = Entry(FILE_MODE, context.repo.write_blob(f"{self.LEAK}# meanwhile\n".encode()))
        context.candidate = replace(context.candidate, overwritten=[Change("a.py", None, between)])
        assert places(gate.check(context).findings) == found
