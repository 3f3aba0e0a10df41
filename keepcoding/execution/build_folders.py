"""Build folders that record where their sources are. In another work tree they would build the wrong code."""

import re
import shlex
from pathlib import Path

CMAKE_MARK = "CMakeCache.txt"
MESON_MARK = "meson-private"
_MARKS = (CMAKE_MARK, MESON_MARK, "config.status", ".rustc_info.json")
_HOLDS_BUILDS = re.compile(r"[._]?(cmake-)?builds?|out")


def configured_in(folder: Path) -> list[Path]:
    """The folder itself, or those that presets make inside it, such as `build/debug` or `out/build/x64`."""
    if not folder.is_dir():
        return []
    depths = ("", "*/", "*/*/") if _HOLDS_BUILDS.fullmatch(folder.name) else ("",)
    for depth in depths:
        if found := {path.parent for mark in _MARKS for path in folder.glob(depth + mark)}:
            return sorted(found)
    return []


def meson_options(folder: Path) -> list[str]:
    """Those that the folder was set up with. Many projects build no tests without one."""
    import configparser

    record = configparser.ConfigParser(interpolation=None, delimiters="=", strict=False)
    try:
        record.read(folder / MESON_MARK / "cmd_line.txt", encoding="utf-8")
        return [f"-D{name}={value}" for name, value in record["options"].items()]
    except (configparser.Error, KeyError, UnicodeError):
        return []


def cmake_options(folder: Path) -> list[str]:
    """A command such as `ninja -C build` needs the same generator again."""
    found = re.search(r"^CMAKE_GENERATOR:INTERNAL=(.+)$", _text_of(folder / CMAKE_MARK), re.MULTILINE)
    return ["-G", found[1]] if found and found[1] != "Unix Makefiles" else []


def configure_options(folder: Path) -> list[str] | None:
    """Those that `configure` was run with here. None where it never was."""
    found = re.search(r"^ac_cs_config=(.*)$", _text_of(folder / "config.status"), re.MULTILINE)
    try:
        return shlex.split("".join(shlex.split(found[1]))) if found else None
    except ValueError:
        return []


def _text_of(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""
