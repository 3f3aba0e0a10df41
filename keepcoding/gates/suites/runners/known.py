"""Every runner that can be asked for a report."""

from keepcoding.gates.suites.runners.cargo import CargoTest
from keepcoding.gates.suites.runners.ctest import CTest
from keepcoding.gates.suites.runners.go import GoTest
from keepcoding.gates.suites.runners.interface import KnownRunner
from keepcoding.gates.suites.runners.jest import Jest
from keepcoding.gates.suites.runners.mocha import Mocha
from keepcoding.gates.suites.runners.node import NodeTest
from keepcoding.gates.suites.runners.pytest import Pytest
from keepcoding.gates.suites.runners.unittest import Unittest
from keepcoding.gates.suites.runners.vitest import Vitest

KNOWN_RUNNERS: tuple[KnownRunner, ...] = (
    Pytest(),
    Unittest(),
    Vitest(),
    Jest(),
    Mocha(),
    NodeTest(),
    GoTest(),
    CargoTest(),
    CTest(),
)
