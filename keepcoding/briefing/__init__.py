"""Read the journal with only the standard library, for the fast path."""
