"""The gates that a snapshot must pass: one file for each, in the order of `pipeline`."""
