"""Short messages from outside: a request's headers, a critic's answer, and a fact typed at the terminal."""

import json

from keepcoding.cli.memory import _parse_fact
from keepcoding.domain.verdicts import CommandRun
from keepcoding.gates.critic import _findings, _review_in
from keepcoding.system.http.guard import HttpGuard
from scripts.fuzzing.target import SEPARATOR, joined, target

_TOKEN = "right"
_HEADERS = (b"host", b"origin", b"authorization", b"content-length")


async def _no_app(*_: object) -> None: ...


@target(
    joined("localhost:80", "http://127.0.0.1:80", f"Bearer {_TOKEN}", "2"),
    joined("[::1]", "https://localhost", f"bearer {_TOKEN}", "0"),
)
def request_headers(data: bytes) -> None:
    """Headers are judged without a crash, and pass only with the token and with no user name in an address."""
    headers = dict(zip(_HEADERS, data.split(SEPARATOR.encode()), strict=False))
    if HttpGuard(_no_app, token=_TOKEN)._check_headers({"path": "/", "headers": headers.items()}) is None:
        assert headers[b"authorization"].decode("latin-1").split()[1:] == [_TOKEN]
        assert b"@" not in headers[b"host"] + headers[b"origin"]


@target(
    '{"passed": false, "summary": "No", "findings": [{"severity": "ERROR", "rule": "a", "message": "b", "file": "c"}]}'
)
def critic_answers(data: bytes) -> None:
    """An answer that is taken can be stored, and refuses exactly when it does not pass the change."""
    run = CommandRun(
        command="critic",
        purpose="critic",
        exit_code=0,
        output="",
        started_at="",
        duration_ms=0,
        raw_stdout=data,
    )
    review = _review_in(run)
    findings = _findings(review, blocking=True)
    json.dumps([finding.model_dump() for finding in findings], ensure_ascii=False).encode()
    assert any(finding.severity == "error" for finding in findings) is not review.passed


@target("Person:Mary Ann works_at Company:Acme Inc.")
def typed_facts(data: bytes) -> None:
    """A `--fact` loses none of its words."""
    text = data.decode(errors="replace")
    fact = _parse_fact(text)
    parts = [*fact["subject"].values(), fact["predicate"], *fact["object"].values()]
    assert "".join("".join(parts).replace(":", "").split()) == "".join(text.replace(":", "").split())
