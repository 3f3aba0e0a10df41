"""This package reads and writes Git repositories through the `git` program."""
