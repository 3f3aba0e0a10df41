"""Read JUnit XML, which many test runners can write."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.reports import Result, Status, UnreadableReportError, read_report_file
from keepcoding.ecosystems.runner import RunOutput

_STATUSES: dict[str, Status] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
# GoogleTest and CTest give the status in an attribute.
_STATUS_WORDS: dict[str, Status] = {"fail": "failed", "notrun": "skipped", "disabled": "skipped"}
# Files with these suffixes are named like their class.
_SUFFIXES = (".java", ".kt", ".groovy", ".scala", ".py", ".php")
_MAX_NAME_PARTS = 50


def parse_junit(data: bytes) -> Element:
    if b"<!DOCTYPE" in data.partition(b"<testsuite")[0].replace(b"\0", b""):
        raise UnreadableReportError("declares XML entities, which no test runner does")
    return ElementTree.fromstring(data.lstrip())


def status_of(case: Element) -> Status:
    statuses = (status for tag, status in _STATUSES.items() if case.find(tag) is not None)
    return next(statuses, _STATUS_WORDS.get(case.get("status", ""), "passed"))


def read_junit(paths: Iterable[Path], output: RunOutput) -> list[Result] | None:
    """Return the results in these files, or None if none of them exists."""
    documents = [parse_junit(data) for path in paths if (data := read_report_file(path)) is not None]
    return [result for each in documents for result in _results(each, output)] if documents else None


def _results(document: Element, output: RunOutput) -> Iterator[Result]:
    for suite in document.iter():
        if suite.tag in ("testsuite", "testsuites") and status_of(suite) == "failed":
            yield Result(_locate(suite, suite, output)[0], "", "failed")
        for case in suite.findall("testcase"):
            file, groups = _locate(case, suite, output)
            # The parameters go into brackets at the end: `adds(int)[1]` and `adds with data set #1`.
            name = re.sub(r"^([^()]+)\([\w.$, \[\]]*\)(?=$|\[)", r"\1", case.get("name", ""))
            name = re.sub(r" with data set (.*)", r"[\1]", name, flags=re.DOTALL)
            yield Result(file, "::".join([*groups, name]), status_of(case))


def _locate(case: Element, suite: Element, output: RunOutput) -> tuple[str, list[str]]:
    """Return a test's file, or "" if the report does not show it, and the classes or groups around the test."""
    files, owner = output.files, case.get("classname", "")
    parts = re.split(r"[.$\\]", owner, maxsplit=_MAX_NAME_PARTS)
    for count in range(len(parts) if owner else 0, 0, -1):
        stem = "/".join(parts[:count])
        if file := next(filter(None, (files.ending_in(stem + suffix) for suffix in _SUFFIXES)), None):
            return file, parts[count:]
    # A class need not lie in the folder of its package, and an inherited test is defined in another file.
    name, *nested = re.split(r"[.\\]", owner)[-1].split("$")
    by_class = [name + suffix for suffix in _SUFFIXES]
    for path in filter(None, (suite.get("file"), case.get("file"), owner, suite.get("name"), *by_class)):
        path = path.replace("\\", "/")
        if file := files.ending_in(output.path_of(path) if re.match(r"/|\w:", path) else path):
            if name_of(file) in by_class:
                return file, nested
            return file, [owner] if owner not in ("", path, case.get("name")) else []
    return "", [owner] if owner else []
