"""The door that agent hosts call on their own events. On the fast path."""
