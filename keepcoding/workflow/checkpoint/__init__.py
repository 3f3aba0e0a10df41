"""This package runs the gates and commits what passed. Start reading at `main.py`."""
