"""A read-only view of the project, in a browser."""
