"""This package finds and masks secrets."""
