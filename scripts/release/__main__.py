"""Rewrite docs/reference.md and the snapshot of the promised surface from the code."""

import argparse
import sys

from scripts.release import reference, surface
from scripts.release.formats import archives

parser = argparse.ArgumentParser(prog="scripts/snapshot", description=__doc__)
parser.add_argument("--formats", action="store_true", help="also record this version's stored formats, once")
parser.add_argument("--unreleased", action="store_true", help="drop promises that no release has made")
asked = parser.parse_args()

now = surface.current()
broken = surface.breaks(surface.from_text(surface.FILE.read_text(encoding="utf-8")), now)
if broken and not asked.unreleased:
    sys.exit(
        "\n".join([*broken, "Nothing was written. If none of that was ever released, add --unreleased."])
    )
surface.FILE.write_text(surface.as_text(now), encoding="utf-8")
reference.FILE.write_text(reference.page(), encoding="utf-8")
print(surface.FILE, reference.FILE, *(archives.record_missing() if asked.formats else []), sep="\n")
