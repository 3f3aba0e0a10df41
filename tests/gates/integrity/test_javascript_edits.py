"""What a new JavaScript test file can do to the others."""

import pytest

from keepcoding.gates.integrity.edits import Edits
from keepcoding.gates.integrity.javascript_edits import effects_of, focused_tests
from tests.trials import runs_of


@pytest.mark.parametrize(
    "text",
    [
        "require('tape').only('a', f);",
        "it['only']('a', f);",
        "fdescribe('a', f);",
        "process.on('exit', () => {});",
        "it('a', () => process.exit(0));",
        "beforeEach(function () { this.skip(); });",
        "const stub = sinon.stub(cart, 'total');",
        "const cart = require('../cart');\ncart.total = () => 3;",
        "import * as all from '../cart';\nObject.assign(all, {});",
        "import {\n  Cart,\n} from '../cart';\nCart.prototype['total'] = f;",
        "require('assert').equal = () => {};",
        "globalThis.expect = f;",
    ],
)
def test_these_can_reach_other_files(text):
    assert effects_of(text)


@pytest.mark.parametrize(
    "text",
    [
        "describe('a', () => {\n  beforeEach(() => {\n    sinon.stub(a, 'b');\n  });\n});",
        "const Cart = require('../cart');\nconst cart = new Cart();\ncart.items = [];\nCart.size === 1;",
        "it('counts only what is paid', () => process.env.HOME);",
    ],
)
def test_ordinary_tests_cannot(text):
    assert not effects_of(text)


def test_only_a_test_with_a_title_is_focused():
    focused = "it.only('a', f);\n  describe.only(\n`b`, f);\nfit(\"c\", f);\n"
    assert focused_tests(f"{focused}// it.only('d')\n  // fit('e')\nChildren.only(child);\nprofit('f');") == 3


@pytest.mark.parametrize(
    ("command", "is_harmless"), [("mocha", False), ("tape test/*.js", False), ("jest", True)]
)
def test_a_runner_that_isolates_files_needs_no_further_run(repo, command, is_harmless):
    runs = runs_of(repo, {"test/a.js": ""}, {"test/b.js": "global.fetch = f;\nit('a', f);\n"}, [command])
    assert [edit.harmless for edit in Edits(runs).all] == [is_harmless]
