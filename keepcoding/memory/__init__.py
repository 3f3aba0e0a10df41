"""Bi-temporal facts, the episodes that they came from, and hybrid search."""
