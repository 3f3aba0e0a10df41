"""This package records and searches what a project has learned."""
