"""Which command runs a project's tests, going by its files."""

from pathlib import Path


def detect(root: Path) -> tuple[str, str | None] | None:
    """The command for the full suite, and one with `{tests}` where the runner can be given files."""
    if any(root.glob("test*/**/test_*.py")) or any(root.glob("test_*.py")):
        return "python -m pytest -q", "python -m pytest -q {tests}"
    return None
