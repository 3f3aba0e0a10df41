"""Frozen paired evaluation: the same tasks, with and without Keep Coding."""
