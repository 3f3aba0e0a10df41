"""Start a coding agent without a screen, and read what it reports."""
