"""This package works out what a phase changed, and whose each edit is."""
