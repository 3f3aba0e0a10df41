"""Take the secrets out of an episode before it is stored or sent anywhere."""

from collections.abc import Sequence

from keepcoding.memory.inputs import Entity, NewFact
from keepcoding.system.secrets.scanner import MASK, mask_secrets


def mask(content: str, facts: Sequence[NewFact]) -> tuple[str, list[NewFact]]:
    """Mask the content and the facts as one text, because one of them may show that a word in another is a secret.

    Masking keeps the number of lines, and each name is one line, so the result can be split again.
    """
    lines = [line for fact in facts for line in _lines_of(fact)]
    content, *masked = mask_secrets("\n".join([content, *lines])).rsplit("\n", len(lines))
    if masked == lines:
        return content, list(facts)
    each = len(lines) // len(facts)
    return content, [_from_lines(fact, masked[n * each : (n + 1) * each]) for n, fact in enumerate(facts)]


def _lines_of(fact: NewFact) -> list[str]:
    subject, object_ = fact.subject, fact.object
    # The last line reads as an assignment where the fact is such as `has_password`.
    return [
        subject.type,
        subject.name,
        fact.predicate,
        object_.type,
        object_.name,
        f"{fact.predicate}: {object_.name}",
    ]


def _from_lines(fact: NewFact, lines: Sequence[str]) -> NewFact:
    subject_type, subject, predicate, object_type, object_, _ = (line or MASK for line in lines)
    return fact.model_copy(
        update={
            "subject": Entity.model_construct(type=subject_type, name=subject),
            "predicate": predicate,
            "object": Entity.model_construct(type=object_type, name=object_),
        }
    )
