"""Load the tracer, a pytest plugin that records which functions each test file executes."""

import os
from collections.abc import Mapping
from pathlib import Path

from keepcoding.system.resources import bundled

# pytest finds the plugin by this entry point only where it can also import it, so loading can never fail.
_METADATA = {
    "METADATA": "Metadata-Version: 2.1\nName: keep-coding-tracer\nVersion: 1\n",
    "entry_points.txt": "[pytest11]\nkeep_coding_tracer = keep_coding_tracer_plugin\n",
}


class PytestTracer:
    example_command = "python -m pytest"

    def install(self, folder: Path) -> None:
        for source in (bundled("assets") / "tracer").glob("*.py"):
            (folder / source.name).write_bytes(source.read_bytes())
        metadata = folder / "keep_coding_tracer-1.dist-info"
        metadata.mkdir()
        for name, text in _METADATA.items():
            (metadata / name).write_text(text)

    def variables(self, folder: Path, base: Mapping[str, str]) -> dict[str, str]:
        variables = {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), base.get("PYTHONPATH")]))}
        if "PYTEST_CURRENT_TEST" in os.environ:  # The tracer would take the suite for a test's child process.
            variables["PYTEST_CURRENT_TEST"] = ""
        return variables
