import os
import subprocess
import sys

import pytest

from keepcoding.system.secrets import rules as secret_rules

PROBE = """
from keepcoding.system.secrets import rules as secret_rules
thread = secret_rules.load_in_background()
print("started" if thread else "left")
"""


@pytest.fixture
def run(tmp_path):
    """A process that has no mark of its own yet, but finds Kingfisher's compiled rules."""
    secret_rules.scanner()
    compiled = os.path.join(os.environ["XDG_CACHE_HOME"], "kingfisher")
    (rules,) = {folder for folder, _, files in os.walk(compiled) if files}
    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path), "KF_RULE_CACHE_DIR": rules}

    def run(code):
        finished = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        assert (finished.returncode, finished.stderr) == (0, "")
        return finished.stdout.split()

    return run


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache folder with XDG_CACHE_HOME")
def test_rules_load_in_the_background_only_after_a_command_needed_them(run):
    assert run(PROBE) == ["left"]
    assert run(PROBE + "secret_rules.scanner()") == ["left"]
    assert run(PROBE) == ["started"]
    assert run(PROBE + "secret_rules.scanner()") == ["left"]
    shared = "loaded = secret_rules.scanner(); thread.join(); print(loaded is secret_rules.scanner())"
    assert run(PROBE + shared) == ["started", "True"]
