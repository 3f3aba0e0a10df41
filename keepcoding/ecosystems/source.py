"""The interface for reading and editing the source code of one language."""


class SourceEditor:
    """The base class answers "unknown" to every question."""
