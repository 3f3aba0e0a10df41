"""Rewrite docs/reference.md and the snapshot of the promised surface from the code."""

import argparse
import sys

from scripts.release import reference, surface
from scripts.release.formats import archives

parser = argparse.ArgumentParser(prog="scripts/snapshot", description=__doc__)
parser.add_argument("--formats", action="store_true", help="also record this version's stored formats, once")
parser.add_argument("--unreleased", action="store_true", help="drop promises that no release has made")
asked = parser.parse_args()

promised, now = surface.from_text(surface.FILE.read_text(encoding="utf-8")), surface.current()
broken = surface.breaks(promised, now, surface.changelog())
if broken and not asked.unreleased:
    advice = "Name each in an upgrade step of CHANGELOG.md, or add --unreleased if it was never released."
    sys.exit("\n".join([*broken, f"Nothing was written. {advice}"]))
reference.FILE.write_text(reference.page(), encoding="utf-8")
surface.FILE.write_text(surface.as_text(surface.to_record(promised, now, surface.manual())), encoding="utf-8")
print(surface.FILE, reference.FILE, *(archives.record_missing() if asked.formats else []), sep="\n")
