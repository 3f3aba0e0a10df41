"""Git, processes, files and locks: everything that touches the platform."""
