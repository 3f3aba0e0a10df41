"""This package finds what is wrong with a repository or its journal."""
