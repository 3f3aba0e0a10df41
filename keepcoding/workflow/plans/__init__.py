"""This package saves, amends and imports plans."""
