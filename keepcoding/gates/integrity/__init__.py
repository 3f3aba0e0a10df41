"""The checks of the test-integrity gate, with one module for each."""

GATE = "test-integrity"
