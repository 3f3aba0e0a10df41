"""Decide which variables hold credentials, and which of their values are worth keeping secret."""

import re

CREDENTIAL_NAME = re.compile(
    r"(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|APIKEY|ASKPASS)S?(_|$)"
    r"|(^|_)(KEY|PASS|PAT|AUTH|JWT|COOKIE|DSN|WEBHOOK)S?(_|$)|._(PWD?|SALT|PEPPER)$|^(KUBECONFIG|OTEL_\w+_HEADERS)$",
    re.IGNORECASE,
)
PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
PASSWORD_PARAMETER = re.compile(r"[?&; ](?:password|pwd|accountkey)=([^&;\s]+)", re.IGNORECASE)

# These describe a credential and are not one: JWT_ISSUER, TOKEN_TTL, SMTP_AUTH_USER.
_SETTING_NAME = re.compile(
    r"PUBLI(C|SHABLE)|^GPG_KEY$|^GIT_CONFIG_KEY|(^|_)(ALG\w*|AUD\w*|DIR|DOMAIN|EMAIL|EXPIR\w*|FILE|HEADER|HOST|ID"
    r"|IN|ISSUER|LENGTH|LIFETIME|METHOD|MODE|MS|NAME|PATH|PORT|PREFIX|PROVIDER|REALM|REGION|SAME_?SITE|SCHEME"
    r"|SCOPES?|SECONDS|SOCK|STRATEGY|TTL|TYPE|USER(NAME)?)$",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(
    r"(change|replace).?(me|this|with|in.?prod|for.?prod|before)"
    r"|your[ _-]|placeholder|example|fake|dummy|masked|xxxx|\*{3}|\$[{(]|\{\{|^<.*>$"
    r"|^\$[A-Z_]+$|^(\.{0,2}|~)/(?-i:[\w./-]*[./][a-z_.-]+)$",
    re.IGNORECASE,
)
_ONLY_COMMON_WORDS = re.compile(
    r"(?:(?:a|access|admin|api|app|auth|ci|db|default|dev|development|disabled|do|enabled|false|for|guest|in|insecure"
    r"|jwt|key|local|minio|mongo|my|mysql|not|only|pass|password|postgres|prod|production|redis|refresh|required|root"
    r"|secret|super|test|testing|tests|token|use|user)[ _.-]?){1,8}\d{0,3}!?",
    re.IGNORECASE,
)
_ENV_FILE_NAME = re.compile(r"(^|/)\.env[^/]*$|\.env$")
_ENV_FILE_LINE = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:][ \t]*"""
    r"""(?:"((?:[^"\\]|\\[\s\S])*)"|'([^']*)'|`([^`]*)`|((?:[^\s]|[ \t](?!#))*))""",
    re.MULTILINE,
)


def secret_values(name: str, value: str) -> list[str]:
    """Return the parts of a variable's value that must not be committed or shown."""
    found = [*PASSWORD_IN_URL.findall(value), *PASSWORD_PARAMETER.findall(value)]
    if any("%" in password for password in found):
        from urllib.parse import unquote  # slow to import

        found += [unquote(password) for password in found]
    if names_a_secret(name):
        if "://" in value:  # only a key within the URL is secret, as in a webhook's address
            words = re.findall(r"(?<=[/=])[\w-]{16,}(?![\w.-])", value)
            found += [word for word in words if re.search(r"\d", word)]
        else:
            lines = re.split(r"\n|\\n", value)
            found += (
                lines
                if len(lines) == 1
                else [line for line in lines if len(line) > 20 and "-----" not in line]
            )
    return [each.strip() for each in found if not is_trivial(each.strip())]


def names_a_secret(name: str) -> bool:
    """Return whether a setting holds a secret. Its name may be written as `db-password` or `apiKey` too."""
    name = re.sub(r"[.-]|(?<=[a-z])(?=[A-Z])", "_", name)
    return bool(CREDENTIAL_NAME.search(name)) and not _SETTING_NAME.search(name)


def is_trivial(value: str) -> bool:
    """Return whether a value is a placeholder, or so common that it could appear in any project by chance."""
    is_short = len(value) < 6 or re.fullmatch(r"[A-Z]?[a-z]{1,8}|\d{1,7}[a-z]?", value)
    return bool(is_short or _PLACEHOLDER.search(value) or _ONLY_COMMON_WORDS.fullmatch(value))


def is_env_file(path: str) -> bool:
    return bool(_ENV_FILE_NAME.search(path))


def parse_env_file(text: str) -> list[tuple[str, str]]:
    """Return each name and value. A name may be assigned more than once."""
    return [
        (name, "".join(values).strip().replace('\\"', '"')) for name, *values in _ENV_FILE_LINE.findall(text)
    ]
