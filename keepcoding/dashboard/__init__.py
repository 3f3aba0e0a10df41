"""This package shows the project in a browser, read-only."""
