"""The proof gate: something must go from red to green, and the tests must notice when the new code is knocked out."""

from keepcoding.domain.verdicts import GateName

GATE: GateName = "proof"
