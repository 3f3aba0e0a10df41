"""Prepare a command's text and output for the journal and for replies."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from keepcoding.domain.environment import credentials_in
from keepcoding.domain.text import storable
from keepcoding.system.secrets.evidence_text import clean_output
from keepcoding.system.secrets.scanner import MASK

MAX_EVIDENCE_BYTES = 1024 * 1024
_MARGIN = 16 * 1024  # longer than any secret, so that cutting the output never shows a part of one


def clean_run_output(output: bytes, variables: Mapping[str, str], trees: Sequence[Path]) -> str:
    """Mask secrets and shorten long output.

    `variables` are those that the command saw. Each of `trees` becomes `.`.
    """
    output = without_credentials(output, variables)
    half = MAX_EVIDENCE_BYTES // 2
    if len(output) <= 2 * (half + _MARGIN):
        return clean_output(output, *trees)
    head = clean_output(output[: half + _MARGIN], *trees)[:-_MARGIN]
    tail = clean_output(output[-half - _MARGIN :], *trees)[_MARGIN:]
    return f"{head}\n[about {len(output) - 2 * half:,} bytes of output left out]\n{tail}"


def without_credentials(output: bytes, variables: Mapping[str, str]) -> bytes:
    for credential in sorted(credentials_in(variables), key=len, reverse=True):
        output = output.replace(os.fsencode(credential), MASK.encode())
    return output


def clean_text(text: str, trees: Sequence[Path]) -> str:
    return clean_run_output(storable(text).encode(), {}, trees)
