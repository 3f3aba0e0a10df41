"""Loaded by the project's own Python, in a temporary checkout or a phase's worktree.

An editable install points at the user's work tree. This points it at the tree under test, so that
nothing is imported from files that are not in that tree. It runs on whatever Python 3 the project uses.
"""

import os
import sys


def _moved(path: str, tree: str, origins: "list[str]") -> str:
    real = os.path.join(os.path.realpath(path), "")
    if real.startswith(os.path.join(tree, "")) or _is_installed(real):
        return path
    for origin in origins:
        if real.startswith(os.path.join(origin, "")):
            return os.path.normpath(os.path.join(tree, os.path.relpath(real, origin)))
    return path


def _is_installed(path: str) -> bool:
    """A virtual environment, or Python itself, may live inside the work tree."""
    folders = path.split(os.sep)
    own_library = os.path.dirname(os.path.realpath(os.__file__))
    return "site-packages" in folders or "dist-packages" in folders or path.startswith(own_library)


def _redirect(tree: str, origins: "list[str]") -> None:
    sys.path[:] = [_moved(path, tree, origins) if os.path.isabs(path) else path for path in sys.path]
    for name, module in list(sys.modules.items()):
        # The import hooks that setuptools and `editables` (Hatch, PDM) install.
        if name.startswith("__editable__") or name == "editables.redirector":
            finder = getattr(module, "RedirectingFinder", None)
            for table in (getattr(module, "MAPPING", {}), getattr(finder, "_redirections", {})):
                table.update({key: _moved(path, tree, origins) for key, path in table.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = [_moved(path, tree, origins) for path in paths]

    # Ahead of an installed copy of the project, but never ahead of the standard library.
    installed = [place for place, path in enumerate(sys.path) if path.endswith("-packages")]
    first = installed[0] if installed else len(sys.path)
    source = os.path.join(tree, "src")
    is_source_root = os.path.isdir(source) and not os.path.exists(os.path.join(source, "__init__.py"))
    sys.path[first:first] = [source, tree] if is_source_root else [tree]


def _load_the_one_that_this_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


if __name__ == "sitecustomize":
    _load_the_one_that_this_hides()
    if os.environ.get("KEEP_CODING_TREES"):
        _tree, *_origins = os.environ["KEEP_CODING_TREES"].split(os.pathsep)
        _redirect(_tree, _origins)
