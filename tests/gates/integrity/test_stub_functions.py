from keepcoding.gates.integrity import stub_functions
from tests.gate_contexts import runs_of

PYTHON = """\
def stub(): pass
def zero(): pass
def later(): pass
def real(): "Does it."; work()
def guard(): raise ValueError
def value(): return None
def call(): work()
class Shape(Protocol):
    def area(self): ...
class Card:
    @overload
    def pay(self): ...
    async def charge(self): "Later."; raise NotImplementedError()
"""


def test_only_new_functions_that_do_nothing_are_named(repo):
    after = {
        "a.py": PYTHON,
        "a.pyi": "def f(): ...",
        "broken.py": "def f(",
        "a.txt": "function f() {}",
        "a.js": "if (a) {}\nwhile(a) {}\nconst f = () => { /* later */ };\nfunction g() { return 'http://a'; }",
        "old.go": "func Old() {}\nfunc Real() { work() }",
    }
    findings = stub_functions.check(
        runs_of(repo, {"a.py": "def stub(): ...", "old.go": "func Old() {}"}, after)
    )
    assert {each.path: each.message.rpartition(": ")[2] for each in findings} == {
        "a.py": "Card.charge, later, zero.",
        "a.js": "f.",
    }
    assert {(each.code, each.severity) for each in findings} == {("hollow-function", "warning")}


def test_code_too_deep_to_read_is_passed_over(repo):
    deep = "def f():\n    raise " + "+".join("1" * 1500)
    assert stub_functions.check(runs_of(repo, {"a.py": deep}, {"a.py": f"{deep}+1"})) == []
