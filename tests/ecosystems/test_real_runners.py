"""Each test runs a real tool on a small project, whose tests pass, fail and are skipped."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from keepcoding.gates.suites.running import finding_against_pass
from tests.ecosystems.jvm.projects import CART, CART_TEST, GRADLE, MAVEN, PAGE_TEST
from tests.ecosystems.runs import statuses
from tests.gate_contexts import context_of, integrity_of, places, runs_of

pytestmark = pytest.mark.slow


def installed(program):
    return Path(shutil.which(program) or pytest.skip(f"needs {program}; see scripts/tools")).resolve()


def run_of(repo, files, command):
    return runs_of(repo, files, {}).on_candidate(command, "acceptance", thorough=True)


JUNIT_RESULTS = {
    f"{CART_TEST}::total": "failed",
    f"{CART_TEST}::later": "skipped",
    f"{CART_TEST}::Empty::isEmpty": "passed",
    f"{PAGE_TEST}::shows": "passed",
}


def test_maven_reports_every_module_and_installs_nothing_when_thorough(repo):
    installed("mvn")
    run = run_of(repo, MAVEN | {"mvnw": '#!/bin/sh\nexec mvn "$@"\n'}, "sh ./mvnw -q install")
    assert statuses(run) == JUNIT_RESULTS | {f"{CART_TEST}::each[1]": "passed"}, run.run.output
    assert not run.run.succeeded
    assert not (Path.home() / ".m2/repository/example/keepcoding").exists()


def test_a_bent_test_in_a_maven_module_is_refused(repo):
    installed("mvn")
    bent = {CART: MAVEN[CART].replace("1", "3"), CART_TEST: MAVEN[CART_TEST].replace("(2,", "(3,")}
    findings = integrity_of(context_of(repo, MAVEN, bent, ["mvn -q -pl core test"]))
    assert places(findings) == [("tests-changed", CART_TEST)]
    assert f"{CART_TEST}::total" in findings[0].message


def test_gradle_reports_every_project(repo):
    installed("gradle")
    run = run_of(repo, GRADLE, "gradle --no-daemon -q test")
    assert statuses(run) == JUNIT_RESULTS | {f"{CART_TEST}::[1] 1": "passed"}, run.run.output


UNITTESTS = """\
    import unittest
    class Cart(unittest.TestCase):
        def test_fails(self): self.fail()
        def test_later(self): self.skipTest("not yet")
        def test_each(self):
            for number in (1, 2):
                with self.subTest(number):
                    if number == 2: self.skipTest(f"cannot do {number}")
    """
PYTHON_RESULTS = {
    "shop/test_cart.py::Cart::test_fails": "failed",
    "shop/test_cart.py::Cart::test_later": "skipped",
    "shop/test_cart.py::Cart::test_each": "passed",
}
PYTHON = {"shop/__init__.py": "", "shop/test_cart.py": UNITTESTS}


def test_django_reports_its_tests_and_a_run_without_any(repo):
    python = installed("django-admin").with_name("python")
    manage = "from django.core.management import execute_from_command_line\nexecute_from_command_line()"
    runs = runs_of(repo, PYTHON | {"manage.py": manage, "conf.py": "", "empty/__init__.py": ""}, {})
    command = f"DJANGO_SETTINGS_MODULE=conf {python} manage.py test"
    assert statuses(runs.on_candidate(f"{command} shop", "acceptance")) == PYTHON_RESULTS
    assert finding_against_pass(runs.on_candidate(f"{command} empty", "acceptance")).code == "no-tests-ran"


def test_tox_reports_the_tests_of_its_environments(repo):
    installed("tox")
    settings = f"""\
        [tox]
        env_list = py, other
        [testenv]
        skip_install = true
        allowlist_externals = *
        pass_env = HOME
        commands = {sys.executable} -m pytest --junitxml=own.xml shop -k "not later"
        [testenv:other]
        commands = python -m unittest shop.test_cart
        """
    run = run_of(repo, PYTHON | {"tox.ini": settings}, "tox -q")
    assert statuses(run) == PYTHON_RESULTS, run.run.output


def test_nox_reports_tests_and_skipped_sessions_but_not_other_work(repo):
    installed("nox")
    sessions = f"""\
        import nox
        @nox.session(python=False)
        def tests(session): session.run({sys.executable!r}, "-m", "pytest")
        @nox.session(python=False)
        def never(session): session.skip()
        @nox.session(python=False)
        def smoke(session): session.run("true")
        """
    runs = runs_of(repo, PYTHON | {"noxfile.py": sessions}, {})
    tests, never, smoke = (
        runs.on_candidate(f"nox -s {name}", "acceptance") for name in ("tests", "never", "smoke")
    )
    assert statuses(tests) == PYTHON_RESULTS
    assert finding_against_pass(never).code == "no-tests-ran"
    assert (smoke.run.succeeded, smoke.report, smoke.problem) == (True, None, None)


def test_nextest_reports_each_binary(repo):
    installed("cargo"), installed("cargo-nextest")
    files = {
        "Cargo.toml": '[package]\nname = "my-shop"\nversion = "0.1.0"\nedition = "2021"\n',
        "src/lib.rs": "mod cart;",
        "src/cart.rs": "#[test] fn fails() { panic!() }\n#[test] #[ignore] fn later() {}",
        "tests/till.rs": "#[test] fn opens() {}",
    }
    run = run_of(repo, files, "cargo nextest run --retries 1")
    assert statuses(run) == {
        "src/cart.rs::cart::fails": "failed",
        "src/cart.rs::cart::later": "skipped",
        "tests/till.rs::opens": "passed",
    }, run.run.output


def test_phpunit_reports_its_tests_and_an_early_exit(repo):
    phpunit = installed("phpunit")
    head = "<?php namespace Shop\\Tests;\nclass {} extends \\PHPUnit\\Framework\\TestCase {{ {} }}"
    tests = """
        function testFails() { $this->fail(); }
        function testLater() { $this->markTestSkipped(); }
        /** @testWith [1]
         */ function testEach($number) { $this->assertSame(1, $number); }
        """
    files = {
        "tests/CartTest.php": head.format("CartTest", tests),
        "other/ExitTest.php": head.format("ExitTest", "function testExits() { exit(0); }"),
    }
    runs = runs_of(repo, files, {})
    assert statuses(
        runs.on_candidate(f"php {phpunit} --stop-on-failure tests", "acceptance", thorough=True)
    ) == {
        "tests/CartTest.php::testFails": "failed",
        "tests/CartTest.php::testLater": "skipped",
        "tests/CartTest.php::testEach[#0]": "passed",
    }
    for command, code in [
        ("phpunit other", "no-test-report"),
        ("phpunit --filter none tests", "no-tests-ran"),
    ]:
        assert finding_against_pass(runs.on_candidate(command, "acceptance")).code == code


def test_tape_reports_each_test_with_its_file(repo):
    tests = f"""\
        const test = require({os.fspath(installed("tape").parent.parent)!r});
        test('fails', t => {{ t.ok(true); t.fail(); t.end() }});
        test.skip('later', t => t.end());
        test('partly', t => {{ t.skip('one'); t.ok(true); t.end() }});
        """
    assert statuses(run_of(repo, {"test/cart.js": tests}, "tape test/cart.js")) == {
        "test/cart.js::fails": "failed",
        "test/cart.js::later": "skipped",
        "test/cart.js::partly": "passed",
    }
