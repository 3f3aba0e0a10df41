"""The doors to memory: HTTP, Python and the hosts' prompt hook."""
