import subprocess
import sys

from keepcoding.hooks import json_reading
from tests.support import CHECKOUT


def test_a_python_whose_scanner_asks_for_other_settings_still_reads(monkeypatch):
    monkeypatch.delattr(json_reading._Settings, "object_hook")
    assert json_reading.loads('{"paths": ["a"]}') == {"paths": ["a"]}


def test_this_python_needs_no_such_detour():
    program = "import sys; from keepcoding.hooks.json_reading import loads; loads('[1]'); print('json' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-S", "-c", program], cwd=CHECKOUT, text=True) == "False\n"
    )
