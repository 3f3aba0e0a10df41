"""Locate the folders that ship with the product.

They are inside the package in a wheel, and beside it in a checkout.
"""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def bundled(folder: str) -> Path:
    """Return the path of assets, evaluation, migrations, plugins or skills."""
    installed = _PACKAGE / "bundled" / folder
    return installed if installed.is_dir() else _PACKAGE.parent / folder
