import json


def test_python_imports(links):
    found = links(
        {
            "src/shop/__init__.py": "from .cart import Cart",
            "src/shop/cart.py": "from . import tax\nimport json, requests",
            "src/shop/tax.py": "",
            "src/shop/json.py": "",
            "src/shop/pay/__init__.py": "",
            "src/shop/pay/card.py": "def f():\n    from ..tax import *",
            "src/space/deep/leaf.py": "",
            "libs/other/other/__init__.py": "",
            "aliased.py": "import shop.tax as t",
            "namespaced.py": "from space.deep import leaf",
            "distant.py": "import other",
            "compiled.py": "from shop._speedups import add",
            "literal.py": "importlib.import_module('shop.tax')",
            "anchored.py": "import_module('.leaf', package='space.deep')",
            "prefixed.py": "import_module(f'space.deep.{name}')",
            "program.py": "run([sys.executable, '-m', 'space.deep.leaf'])",
        }
    )
    package = "src/shop/__init__.py"
    assert found["src/shop/cart.py"] == {package, "src/shop/tax.py"}
    assert found["src/shop/pay/card.py"] == {"src/shop/pay/__init__.py", "src/shop/tax.py"}
    assert found["src/shop/pay/__init__.py"] == found["compiled.py"] == {package}
    assert found["aliased.py"] == found["literal.py"] == {package, "src/shop/tax.py"}
    assert found["distant.py"] == {"libs/other/other/__init__.py"}
    for path in ("namespaced.py", "anchored.py", "prefixed.py", "program.py"):
        assert found[path] == {"src/space/deep/leaf.py"}


def test_python_prefers_the_nearest_of_two_modules_with_one_name(links):
    found = links(
        {"a/src/util.py": "", "b/util.py": "", "a/tests/test_a.py": "import util", "c.py": "import util"}
    )
    assert found["a/tests/test_a.py"] == {"a/src/util.py"}
    assert found["c.py"] == {"a/src/util.py", "b/util.py"}


def test_tests_depend_on_the_conftests_above_them_and_their_plugins(links):
    found = links(
        {
            "conftest.py": "pytest_plugins = ['plugins.db']",
            "plugins/db.py": "",
            "tests/a/conftest.py": "",
            "tests/a/test_a.py": "",
            "tests/b/test_b.py": "",
        }
    )
    assert found["conftest.py"] == {"plugins/db.py"}
    assert found["tests/a/test_a.py"] == {"conftest.py", "tests/a/conftest.py"}
    assert found["tests/b/test_b.py"] == {"conftest.py"}


def test_javascript_relative_imports(links):
    spellings = {
        "import { a } from './lib/cart.js'": "lib/cart.ts",
        "import a from './lib'": "lib/index.tsx",
        "export * from './lib/cart'": "lib/cart.ts",
        "import './data.json'": "data.json",
        "const a = require('./lib/old.cjs')": "lib/old.cjs",
        "const { a: b } = require('./data')": "data.json",
        "const a = await import(`./lib/cart`)": "lib/cart.ts",
        "import(`./plugins/${name}.js`)": "plugins/one.js",
        "import a = require('./lib/cart')": "lib/cart.ts",
        "vi.mock('./lib/cart')": "lib/cart.ts",
        "import type { A } from './lib/types'": "lib/types.d.ts",
        "/// <reference path='lib/types.d.ts' />": "lib/types.d.ts",
        "import { a } from './dist/built.js'": "src/built.ts",
    }
    users = {f"user{number}.ts": source for number, source in enumerate(spellings)}
    found = links({**dict.fromkeys(spellings.values(), ""), **users})
    assert {source: found[path] for path, source in users.items()} == {
        source: {target} for source, target in spellings.items()
    }


def test_tsconfig_paths_through_extends_with_comments(links):
    found = links(
        {
            "config/shared.json": '{"compilerOptions": {"baseUrl": "..", "paths": {"@lib/*": ["lib/*"],}}} // why',
            "app/tsconfig.json": '{"extends": ["../config/shared", "./tsconfig.json"]}',
            "app/main.ts": "import '@lib/cart'; import 'lib/tax'; import 'react'",
            "broken/tsconfig.json": "{",
            "broken/main.ts": "import '@lib/cart'",
            "lib/cart.ts": "",
            "lib/tax.ts": "",
        }
    )
    assert found["app/main.ts"] == {"lib/cart.ts", "lib/tax.ts"}
    assert found["broken/main.ts"] == set()


def test_workspace_packages(links):
    exports = {".": {"import": "./dist/esm/main.js"}, "./parts/*": "./dist/parts/*.js"}
    found = links(
        {
            "packages/ui/package.json": json.dumps({"name": "@shop/ui", "exports": exports}),
            "packages/ui/src/main.ts": "",
            "packages/ui/src/parts/button.ts": "",
            "packages/old/package.json": json.dumps({"name": "old", "main": "old.js"}),
            "packages/old/old.js": "",
            "packages/old/test.js": "require('.')",
            "app/package.json": json.dumps({"imports": {"#db": "./db.js"}}),
            "app/db.js": "",
            "app/src/page.js": "",
            "app/main.js": "import '@shop/ui'; import '@shop/ui/parts/button'; import 'old'",
            "app/own.js": "import '#db'; import '@/page'",
        }
    )
    assert found["app/main.js"] == {
        "packages/ui/src/main.ts",
        "packages/ui/src/parts/button.ts",
        "packages/old/old.js",
    }
    assert found["app/own.js"] == {"app/db.js", "app/src/page.js"}
    assert found["packages/old/test.js"] == {"packages/old/old.js"}


def test_includes_follow_the_compilation_database_or_else_match_by_name(links, repo):
    files = {
        ".gitignore": "build/",
        "linux/port.h": "",
        "windows/port.h": "",
        "include/shop/cart.h": "",
        "src/local.h": "",
        "other/local.h": "",
        "src/a.c": '#include "local.h"\n#include <shop/cart.h>\n#include <stdio.h>\n',
        "src/b.c": '#include "port.h"\n',
        "src/c.cpp": '#include "port.h"\n',
    }
    found = links(files)
    assert found["src/a.c"] == {"src/local.h", "include/shop/cart.h"}
    assert found["src/b.c"] == {"linux/port.h", "windows/port.h"}

    commands = [
        {"directory": f"{repo.root}/build", "file": "../src/b.c", "command": "cc -I../linux -c ../src/b.c"},
        {
            "directory": str(repo.root),
            "file": "src/c.cpp",
            "arguments": ["c++", "-I", f"{repo.root}/windows"],
        },
    ]
    found = links({"build/compile_commands.json": json.dumps(commands), "compile_commands.json": "{"})
    assert (found["src/b.c"], found["src/c.cpp"]) == ({"linux/port.h"}, {"windows/port.h"})


def test_go_modules_and_packages(links):
    found = links(
        {
            "go.mod": "module example.com/shop\nreplace example.org/tax v1.0.0 => ./third/tax\n",
            "main.go": 'package main\nimport (\n"fmt"\nc "example.com/shop/cart"\n"example.org/tax"\n)\n',
            "cart/cart.go": "package cart\n",
            "cart/line.go": "package cart\n",
            "cart/cart_test.go": "package cart\n",
            "third/tax/tax.go": "package tax\n",
        }
    )
    assert found["main.go"] == {"cart/cart.go", "cart/line.go", "third/tax/tax.go"}
    assert found["cart/cart.go"] == {"cart/line.go"}
    assert found["cart/cart_test.go"] == {"cart/cart.go", "cart/line.go"}


def test_rust_modules_and_crates(links):
    found = links(
        {
            "Cargo.toml": '[package]\nname = "my-shop"\n[dependencies]\nt = { package = "tax", path = "tax" }',
            "src/lib.rs": 'mod cart;\nmod pay;\n#[path = "odd.rs"]\nmod renamed;',
            "src/cart.rs": "pub mod line;\nuse crate::pay::{self, card::Card as C};",
            "src/cart/line.rs": "use super::Cart;\nmod tests { use super::*; }",
            "src/pay/mod.rs": "pub mod card;",
            "src/pay/card.rs": "fn f() { assert_eq!(t::rate(), 1); }",
            "src/odd.rs": "extern crate tax;",
            "tax/Cargo.toml": '[package]\nname = "tax"\n[lib]\npath = "root.rs"',
            "tax/root.rs": "mod rates;",
            "tax/rates.rs": "use crate::Rate;",
            "tests/cart.rs": "mod common;\nuse my_shop::cart::*;",
            "tests/common/mod.rs": "",
        }
    )
    assert found["src/lib.rs"] == {"src/cart.rs", "src/pay/mod.rs", "src/odd.rs"}
    assert found["src/cart.rs"] == {"src/cart/line.rs", "src/pay/mod.rs", "src/pay/card.rs"}
    assert found["src/cart/line.rs"] == {"src/cart.rs"}
    assert found["src/pay/card.rs"] == found["src/odd.rs"] == found["tax/rates.rs"] == {"tax/root.rs"}
    assert found["tests/cart.rs"] == {"tests/common/mod.rs", "src/cart.rs"}


def test_an_import_longer_than_any_path_leads_nowhere(links):
    long = "./" * 2100
    assert links({"a.js": f"import '{long}b';\nimport './c';\n", "b.js": "", "c.js": ""})["a.js"] == {"c.js"}
