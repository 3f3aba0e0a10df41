"""This package holds what touches the platform: processes, files, locks, HTTP and secret scanning."""
