"""Run the benchmarks of the named areas, or of all."""

import importlib
import os
import pkgutil
import platform
import sys
import tempfile
from pathlib import Path

AREAS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "timing")
]


def main(areas: list[str]) -> int:
    if unknown := set(areas) - set(AREAS):
        print(
            f"Unknown area: {', '.join(sorted(unknown))}. Choose from: {', '.join(AREAS)}.", file=sys.stderr
        )
        return 2
    print(f"Python {platform.python_version()}, {platform.platform(terse=True)}, {os.cpu_count()} cores")
    for area in areas or AREAS:
        print(f"\n{area}", flush=True)
        with tempfile.TemporaryDirectory(prefix="keep-coding-bench-") as scratch:
            for figure in importlib.import_module(f"benchmarks.{area}").measure(Path(scratch)):
                print(f"  {figure}", flush=True)
    return 0


sys.exit(main(sys.argv[1:]))
