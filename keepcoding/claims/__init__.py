"""This package keeps the claim graph in Git: it reads, validates, appends and merges records."""
