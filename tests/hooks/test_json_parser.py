import subprocess
import sys

from keepcoding.hooks import json_parser
from tests.support import CHECKOUT


def test_a_python_whose_scanner_asks_for_other_settings_still_reads(monkeypatch):
    monkeypatch.delattr(json_parser._Settings, "object_hook")
    assert json_parser.loads('{"paths": ["a"]}') == {"paths": ["a"]}


def test_this_python_needs_no_such_detour():
    program = "import sys; from keepcoding.hooks.json_parser import loads; loads('[1]'); print('json' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-S", "-c", program], cwd=CHECKOUT, text=True) == "False\n"
    )
