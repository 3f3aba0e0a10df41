import pytest

from keepcoding.domain.environment import credentials_in, visible_variables
from keepcoding.domain.policy import Policy

ORDINARY = [
    *("HOME", "PWD", "OLDPWD", "LANG", "CI", "PYENV_ROOT", "RUSTUP_HOME", "GOPATH", "NVM_DIR", "JAVA_HOME"),
    *("SSL_CERT_FILE", "GIT_SSL_CAINFO", "https_proxy", "DATABASE_URL", "TOKENIZERS_PARALLELISM"),
    *("PYTHONPATH", "KEYBOARD", "AUTHOR", "XAUTHORITY", "BYPASS_CACHE", "DJANGO_SETTINGS_MODULE"),
]
CREDENTIALS = [
    *("GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID", "ANTHROPIC_API_KEY", "PGPASSWORD"),
    *("SSH_AUTH_SOCK", "npm_config__authToken", "MYSQL_PWD", "GOOGLE_APPLICATION_CREDENTIALS", "SENTRY_DSN"),
    *("KEEP_CODING_BEARER_TOKEN", "DB_PASS", "OTEL_EXPORTER_OTLP_HEADERS", "MY_SECRET"),
]
STEERING = [
    *(
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_CONFIG_COUNT",
        "PYTEST_ADDOPTS",
        "SPEC_OPTS",
        "PYTEST_PLUGINS",
        "PYTHONOPTIMIZE",
    ),
    *("MAKEFLAGS", "BASH_ENV", "npm_config_script_shell", "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER"),
]


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_variables_pass(name):
    assert visible_variables({name: "value"}, Policy()) == {name: "value"}


@pytest.mark.parametrize("name", CREDENTIALS + STEERING)
def test_credentials_and_runner_switches_pass_only_if_the_operator_names_them(name):
    assert visible_variables({name: "value"}, Policy()) == {}
    assert visible_variables({name: "value"}, Policy(extra_environment=[name])) == {name: "value"}


def test_an_address_with_a_password_passes_only_for_a_proxy_or_mirror():
    address = "https://someone:open-sesame@example.com"
    visible = visible_variables(dict.fromkeys(["DATABASE_URL", "HTTPS_PROXY"], address), Policy())
    assert list(visible) == ["HTTPS_PROXY"]
    assert credentials_in(visible) == ["open-sesame"]


def test_mixed_options_keep_only_their_harmless_words():
    inherited = {
        "NODE_OPTIONS": "--require ./x.js --max-old-space-size=4096",
        "GOFLAGS": "-mod=mod -run=None",
    }
    assert visible_variables(inherited, Policy()) == {
        "NODE_OPTIONS": "--max-old-space-size=4096",
        "GOFLAGS": "-mod=mod",
    }


def test_a_closed_list_passes_nothing_else_but_path():
    inherited = dict.fromkeys(["PATH", "HOME", "LC_ALL", "CI", "EDITOR"], "value")
    assert set(visible_variables(inherited, Policy(allowed_environment=["CI", "LC_*"]))) == {
        "PATH",
        "CI",
        "LC_ALL",
    }


def test_a_credential_is_masked_unless_it_is_so_short_that_it_could_be_any_word():
    assert credentials_in({"A_TOKEN": "12345678", "B_TOKEN": "1234567", "EDITOR": "a long name"}) == [
        "12345678"
    ]


def test_only_a_star_is_a_wildcard_in_a_name():
    assert visible_variables({"A": "", "[A]": ""}, Policy(allowed_environment=["[A]"])) == {"[A]": ""}
