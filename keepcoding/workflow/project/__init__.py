"""This package creates and opens a project, and selects its phases."""
