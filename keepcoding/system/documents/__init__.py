"""This package reads and edits the documents that people write."""
