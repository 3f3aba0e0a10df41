"""The questions that the test-integrity gate asks: one module for each."""
