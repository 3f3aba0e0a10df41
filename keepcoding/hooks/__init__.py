"""The entry point that agent hosts call for their events. It is on the fast path."""
