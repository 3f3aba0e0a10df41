"""The entry points to memory: HTTP, Python and the hosts' prompt hook."""
