"""What a new JavaScript test file can do to the others."""

import pytest

from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.integrity.edits import Edits
from tests.gate_contexts import runs_of

EDITOR = editor_for("a.test.ts")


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
        "import cart = require('../cart');\n(cart as any).total = f;",
        "const cart = require('../cart');\nit('a', () => {\n  mock.method(cart, 'add', () => 3);\n});",
    ],
)
def test_these_can_reach_other_files(text):
    assert EDITOR.side_effects(text)


@pytest.mark.parametrize(
    "text",
    [
        "describe('a', () => {\n  beforeEach(() => {\n    sinon.stub(a, 'b');\n  });\n});",
        "const Cart = require('../cart');\nconst cart = new Cart();\ncart.items = [];\nCart.size === 1;",
        "const cart = require('../cart');\nit('a', () => {\n  sinon.stub(cart, 'add').restore();\n});",
        "it('counts only what is paid', () => process.env.HOME);",
        "// it.only('a', f);\nconst help = 'process.exit(0)';",
        "import * as z from 'zod';\nconst map: z.ErrorMap = f;",
    ],
)
def test_ordinary_tests_cannot(text):
    assert not EDITOR.side_effects(text)


def test_only_a_runners_own_words_focus_a_test():
    focused = [
        "it.only('a', f);",
        "  describe.only(sub.name, f);",
        'fit("c", () => {})',
        "require('tape').only('a')",
    ]
    others = [
        "// it.only('d')",
        "/*\nit.only('d')\n*/",
        "Children.only(child);",
        "query.only('name')",
        "image.fit('cover', () => 1)",
        "fit('e')",
    ]
    assert [EDITOR.count_focused_tests(line) for line in focused + others] == [1] * len(focused) + [0] * len(
        others
    )


def test_a_projects_first_test_has_no_other_to_reach(repo):
    runs = runs_of(repo, {"a.js": ""}, {"test/b.js": "global.window = {};\nit('a', f);\n"}, ["mocha"])
    assert Edits(runs).affecting_old_tests == []


@pytest.mark.parametrize(
    ("command", "is_harmless"), [("mocha", False), ("tape test/*.js", False), ("jest", True)]
)
def test_a_runner_that_isolates_files_needs_no_further_run(repo, command, is_harmless):
    runs = runs_of(
        repo, {"a.js": "", "test/a.js": ""}, {"test/b.js": "global.fetch = f;\nit('a', f);\n"}, [command]
    )
    assert [edit.harmless for edit in Edits(runs).all] == [is_harmless]
