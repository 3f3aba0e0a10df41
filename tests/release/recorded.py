"""Compare what a release recorded with what we answer now."""

import json

from scripts.release.formats.shop import UNPACKED
from tests.projects import amend

UNSTORED = {"nextStep"}  # advice, which a later release may word otherwise


def differences(then, now, place):
    """What `now` has lost or changed. It may have more keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then.keys() - UNSTORED:
            yield from differences(then[key], now.get(key, "(missing)"), f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif then != now:
        yield f"{place}: {then!r} became {now!r}"


def recorded_replies(old):
    text = (old.root.parent / "replies.json").read_text()
    return json.loads(text.replace(UNPACKED, str(old.root.parent)))


def statuses(repo):
    return {phase["id"]: phase["status"] for phase in repo.ok("status")["phases"]}


def changed_answers(old):
    replies = recorded_replies(old).items()
    return [each for words, then in replies for each in differences(then, old.ok(*words.split()), words)]


def declare_maintenance(repo, *phases):
    """Follow the changelog's upgrade step for phases that add no test."""
    held = amend(repo, phasePatches={each: {"verificationKind": "maintenance"} for each in phases})
    repo.ok("approve", held.json["id"], "--yes")
