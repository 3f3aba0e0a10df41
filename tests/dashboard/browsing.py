"""The real server as a process, and a real Chromium that talks to nothing else."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--disable-gpu",
]
_LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def served(repo):
    command = [repo.PROGRAM, "dashboard", "--json", "--port", "0"]
    with subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, text=True) as server:
        try:
            announced = ""
            for line in server.stdout:
                announced += line
                if line.rstrip().endswith("}"):
                    break
            yield json.loads(announced)["baseUrl"]
        finally:
            server.terminate()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*_QUIET, _LOOPBACK_ONLY]
        )
        try:
            yield browser
        finally:
            browser.close()
