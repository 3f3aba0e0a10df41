"""Find configured build folders, and configure them again.

They record where their sources are, so a copy in another work tree would build the wrong code.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from keepcoding.ecosystems.base import CheckoutNeeds
from keepcoding.git.tree import Tree

_CMAKE_MARK = "CMakeCache.txt"
_MESON_MARK = "meson-private"
_MARKS = (_CMAKE_MARK, _MESON_MARK, "config.status", ".rustc_info.json")
_HOLDS_BUILDS = re.compile(r"[._]?(cmake-)?builds?|out")


def configured_in(folder: Path) -> list[Path]:
    """Return the folder if it is configured, or else those that presets made in it, such as `out/build/x64`."""
    if not folder.is_dir():
        return []
    depths = ("", "*/", "*/*/") if _HOLDS_BUILDS.fullmatch(folder.name) else ("",)
    for depth in depths:
        if found := {path.parent for mark in _MARKS for path in folder.glob(depth + mark)}:
            return sorted(found)
    return []


def setup_commands(files: Tree, needs: CheckoutNeeds) -> list[str]:
    root, steps = files.repo.root, []
    planned, scripted, configured, copied = needs
    for folder in configured:
        if (root / folder / _CMAKE_MARK).is_file() and folder in planned and not configures_cmake(planned):
            steps += cmake_commands(folder, _cmake_options(root / folder))
        if (root / folder / _MESON_MARK).is_dir() and folder in scripted and "meson setup" not in scripted:
            steps.append(shlex.join(["meson", "setup", *_meson_options(root / folder), folder]))
    lacks_makefile = not files.holds("Makefile") and "Makefile" not in copied
    needs_makefile = lacks_makefile and "make" in scripted.split() and "configure" not in scripted
    if needs_makefile and (options := _configure_options(root)) is not None:
        steps += [] if files.holds("configure") else ["autoreconf -fi"]
        steps.append(shlex.join(["./configure", *options]))
    return steps


def configures_cmake(text: str) -> bool:
    return bool(re.search(r"\bcmake\b.* -B| --preset", text))


def cmake_commands(folder: str, options: Sequence[str] = ()) -> list[str]:
    """Return the command that configures a CMake build folder, and the one that builds it."""
    configure = shlex.join(["cmake", "-S", ".", "-B", folder, *options])
    return [configure, shlex.join(["cmake", "--build", folder])]


def missing_cmake_setup(command: str, files: Tree) -> list[str]:
    """Return what must run before a command that names a CMake build folder, in a clone that never had one."""
    used = re.match(r"(cmake --build|ctest\b.* --test-dir)[ =](\w[\w/-]*)( |$)", command)
    if not used or not files.holds("CMakeLists.txt"):
        return []
    configure, build = cmake_commands(used[2])
    return [configure, build] if command.startswith("ctest") else [configure]


def _meson_options(folder: Path) -> list[str]:
    """Return the options that the folder was set up with. Many projects build no tests without them."""
    import configparser

    record = configparser.ConfigParser(interpolation=None, delimiters="=", strict=False)
    try:
        record.read(folder / _MESON_MARK / "cmd_line.txt", encoding="utf-8")
        return [f"-D{name}={value}" for name, value in record["options"].items()]
    except (configparser.Error, KeyError, UnicodeError):
        return []


def _cmake_options(folder: Path) -> list[str]:
    """Return the folder's generator, since a command such as `ninja -C build` needs the same one again."""
    found = re.search(r"^CMAKE_GENERATOR:INTERNAL=(.+)$", _text_of(folder / _CMAKE_MARK), re.MULTILINE)
    return ["-G", found[1]] if found and found[1] != "Unix Makefiles" else []


def _configure_options(folder: Path) -> list[str] | None:
    """Return the options that `configure` was run with here, or None if it never was."""
    found = re.search(r"^ac_cs_config=(.*)$", _text_of(folder / "config.status"), re.MULTILINE)
    try:
        return shlex.split("".join(shlex.split(found[1]))) if found else None
    except ValueError:
        return []


def _text_of(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""
