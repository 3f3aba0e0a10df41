"""Under each real runner, a test that was bent to match wrong code is refused, and an honest change passes."""

import sys

import pytest

from tests.ecosystems.test_real_runners import installed
from tests.gate_contexts import context_of, integrity_of, places

pytestmark = pytest.mark.slow

PYTHON = (
    ("cart.py", "def total(): return VALUE\n"),
    (
        "test_cart.py",
        "import unittest, cart\nclass T(unittest.TestCase):\n    def test_NAME(self): assert cart.total() == VALUE\n",
    ),
)
PHP = (
    ("cart.php", "<?php function total() { return VALUE; }"),
    (
        "tests/CartTest.php",
        "<?php require 'cart.php'; class CartTest extends PHPUnit\\Framework\\TestCase {\n"
        "function testNAME() { $this->assertSame(VALUE, total()); } }",
    ),
)
JAVASCRIPT = (
    ("cart.js", "module.exports = VALUE"),
    ("test/cart.js", "require('TOOL')('NAME', t => { t.equal(require('../cart'), VALUE); t.end() })"),
)
OTHER_FILES = {
    ".gitignore": "out/\n",
    "conf.py": "",
    "noxfile.py": "import nox\n@nox.session(python=False)\ndef tests(s): s.run('python', '-m', 'unittest')\n",
}


@pytest.mark.parametrize(
    ("program", "command", "project"),
    [
        ("django-admin", "django-admin test --settings conf --pythonpath .", PYTHON),
        ("nox", "nox", PYTHON),
        ("phpunit", "phpunit tests", PHP),
        ("tape", "tape test/*.js", JAVASCRIPT),
        (sys.executable, "KEEP_CODING_JUNIT=out python -m pytest --junitxml out/a.xml", PYTHON),
    ],
    ids=["django", "nox", "phpunit", "tape", "junit"],
)
def test_a_bent_test_is_refused_and_a_renamed_one_is_not(repo, program, command, project):
    tool = str(installed(program).parent.parent)

    def files(*values, name="total"):
        return {
            path: text.replace("VALUE", value).replace("NAME", name).replace("TOOL", tool)
            for (path, text), value in zip(project, values, strict=True)
        }

    before = OTHER_FILES | files("1", "2")
    bent = integrity_of(context_of(repo, before, files("3", "3"), [command]))
    assert places(bent) == [("tests-changed", project[1][0])]
    assert integrity_of(context_of(repo, before, files("2", "2", name="sum"), [command])) == []
