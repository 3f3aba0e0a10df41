"""The test runners that can be asked for a report: one module for each."""
