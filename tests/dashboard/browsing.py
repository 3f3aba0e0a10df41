"""The real server as a process, and a real browser that talks to nothing else."""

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
# Playwright drives Debian's own Firefox over WebDriver BiDi. With no DNS, it reaches only the address that we give it.
_FIREFOX_SETTINGS = {"network.dns.disabled": True, "network.proxy.type": 0}
PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}


@contextmanager
def served(repo, *options):
    command = [repo.PROGRAM, "dashboard", "--json", "--port", "0", *options]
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
def launched(name):
    options = {
        "chromium": {"args": [*_QUIET, _LOOPBACK_ONLY]},
        "firefox": {"channel": "moz-firefox", "firefox_user_prefs": _FIREFOX_SETTINGS},
    }
    with sync_playwright() as playwright:
        browser = playwright[name].launch(executable_path=shutil.which(PROGRAMS[name]), **options[name])
        try:
            yield browser
        finally:
            browser.close()
