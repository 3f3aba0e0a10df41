"""The read side of the journal, on the standard library alone, for the fast path."""
