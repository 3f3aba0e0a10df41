"""Press Tab in real shells, on a real terminal."""

import os
import re
import select
import shutil
import subprocess
import sys
import time

import pytest

from tests.projects import phase, planned

PATIENCE_SECONDS = 120


def offered(repo, line):
    words = f"keep-coding {line}".split(" ")
    asking = {
        "_KEEP_CODING_COMPLETE": "complete_bash",
        "COMP_WORDS": "\n".join(words),
        "COMP_CWORD": str(len(words) - 1),
    }
    result = repo.spawn(env=os.environ | asking)
    assert (result.code, result.err) == (0, "")
    return result.out.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("unp", ["unpause"]),
        ("re", ["request", "restore", "reject", "region"]),
        ("install claude c", ["claude", "codex", "copilot", "cursor"]),
        ("start ", ["cart", "bill"]),
        ("-C .. start ", []),
        ("log --phase b", ["bill"]),
        ("nothing ", []),
    ],
)
def test_what_is_offered(shop, line, expected):
    planned(shop, phase("cart"), phase("bill"))
    assert offered(shop, line) == expected


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_first_tab_of_a_new_shell_completes(shop, shell, isolated_home):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    planned(shop, phase("cart"))
    subprocess.run([shell, "-c", "keep-coding --install-completion; true"], check=True, capture_output=True)
    (isolated_home / ".local/share/fish/generated_completions").mkdir(parents=True, exist_ok=True)
    ours, theirs = os.openpty()
    with_terminal = f"import os; os.login_tty(0); os.execvp({shell!r}, [{shell!r}])"
    process = subprocess.Popen(
        [sys.executable, "-c", with_terminal], stdin=theirs, cwd=shop.root, env=os.environ | {"TERM": "dumb"}
    )
    try:
        # Tabs are typed ahead, and the finished line is echoed rather than run.
        for typed, whole in (
            ("checkp\tca\t", "checkpoint cart"),
            ("plan sa\tshop/car\t", "plan save shop/cart.py"),
        ):
            os.write(ours, b"echo READY$HOME\r")
            read_until(ours, f"READY{isolated_home}")
            os.write(ours, f"keep-coding {typed}\x01echo LINE$HOME \r".encode())
            line = read_until(ours, rf"LINE{isolated_home} (.*?)\r?\n")[1]
            assert line == f"keep-coding {whole}"
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def read_until(terminal, pattern):
    screen, deadline = "", time.monotonic() + PATIENCE_SECONDS
    while not (found := re.search(pattern, screen)):
        assert select.select([terminal], [], [], max(deadline - time.monotonic(), 0))[0], screen
        screen += os.read(terminal, 4096).decode(errors="replace")
    return found
