import pytest

from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.runner import RunOutput
from tests.ecosystems.jvm.projects import CART_TEST, GRADLE, MAVEN, PAGE_TEST
from tests.ecosystems.runs import RUNNERS


def test_commands_that_run_tests_are_recognised(tree):
    files = tree(MAVEN | dict.fromkeys(("mvnw", "gradlew"), "#!/bin/sh\nexec java Main\n"))
    covered = {
        "mvn -q -B clean test": True,
        "./mvnw -fae -D a=b verify": True,
        "mvn -DskipTests=false package": True,
        "mvn -pl core -am test": False,
        "mvn test -D test=CartTest": False,
        "./gradlew check": True,
        "sh gradlew :core:test": True,
        "gradle :web:test": False,
        "gradle test --tests Cart": False,
    }
    for text, expected in covered.items():
        command = recognise(text, files)
        assert (bool(command.launch), command.direct, command.covers(CART_TEST)) == (True, True, expected), (
            text
        )
    for text in ("mvn compile", "mvn -DskipTests package", "gradle build -x test", "gradle compileTest"):
        assert recognise(text, files).launch is None
    launch = recognise("mvn -q -Pci -Da=b -Dtest=CartTest -pl core verify", files).launch
    assert launch.command_for_tests([PAGE_TEST]) == "mvn -q -P ci -Da=b test"


def test_a_build_that_stops_is_a_failure_though_the_tests_that_ran_passed(tree, tmp_path):
    report = tmp_path / "core" / "TEST-a.xml"
    report.parent.mkdir()
    report.write_text('<testsuite><testcase classname="shop.CartTest" name="total"/></testsuite>')
    printed = {
        "maven": f"[ERROR] /x/{PAGE_TEST}:[3,4] no symbol",
        "gradle": f"/x/{PAGE_TEST}:3: error: no symbol",
    }
    for name, text in printed.items():
        results = RUNNERS[name].read_report(
            RunOutput(tmp_path, text.encode(), tree(MAVEN), 1, written=[report])
        )
        expected = [(CART_TEST, "passed"), (PAGE_TEST, "failed"), ("", "failed")]
        assert [(each.file, each.status) for each in results] == expected


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("web/pom.xml", "<dependencies>", "<dependencies><dependency>guava</dependency>", True),
        ("pom.xml", "<properties>", "<properties><guava.version>33</guava.version>", True),
        ("pom.xml", "<properties>", "<properties><skipTests>true</skipTests>", False),
        ("pom.xml", "3.5.2", "2.12", False),
        ("pom.xml", "junit-jupiter<", "junit-jupiter-api<", False),
        ("pom.xml", "<module>web</module>", "", False),
        ("build.gradle", "dependencies {\n", "dependencies {\n  implementation('a:b:1.0')\n", True),
        ("build.gradle", "test { ", "test { ignoreFailures = true; ", False),
    ],
)
def test_only_a_change_of_libraries_is_not_a_change_of_settings(path, old, new, expected):
    text = (MAVEN | GRADLE)[path]
    assert ecosystem_of(CART_TEST).leaves_tests_alone(path, text, text.replace(old, new)) is expected
