import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from keepcoding import ecosystems
from keepcoding.ecosystems.parsing import grammars
from keepcoding.git.repository import Repository
from keepcoding.semantic import health, limits

SHOP = {"cart.py": "def total(): ...\n", "test_cart.py": "from cart import total\ntotal()\n"}


def degraded(reply):
    return {each["path"]: each["reason"] for each in reply["degraded"]}


def doctor(repo):
    return {check.name: check for check in health.checks(Repository.at(repo.root))}


def test_the_manifest_matches_the_assets_and_covers_each_wheel(repo):
    assert {check.outcome for check in doctor(repo).values()} == {"ok"}
    manifest = json.loads(grammars.manifest_bytes())["grammars"]
    assert {language: len(wheels) for language, wheels in manifest.items()} == dict.fromkeys(
        grammars.LANGUAGES, 5
    )


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "is missing"), (b"; empty", "does not match the manifest")]
)
def test_a_damaged_query_degrades_its_language_until_it_is_fixed(repo, tmp_path, monkeypatch, content, cause):
    assets = tmp_path / "assets"
    (assets / "queries").mkdir(parents=True)
    for path in Path(ecosystems.__file__).parent.glob("*/*.scm"):
        shutil.copy(path, assets / "queries")
    monkeypatch.setenv("KEEP_CODING_TREE_SITTER_ASSET_DIR", str(assets))
    query = assets / "queries/python.scm"
    original = query.read_bytes()
    query.write_bytes(content) if content else query.unlink()
    repo.write({**SHOP, "fine.js": ""})

    reply = repo.ok("impact", "cart.py::total")
    assert (reply["tests"], reply["complete"]) == (["test_cart.py"], False)
    assert degraded(reply) == dict.fromkeys(SHOP, f"the python query {cause}")
    assert doctor(repo)["grammars"].outcome == "problem"

    query.write_bytes(original.replace(b"\n", b"\r\n"))
    assert repo.ok("impact", "cart.py::total")["complete"]


def test_a_damaged_grammar_is_never_loaded(repo, tmp_path, monkeypatch):
    bindings = tmp_path / "packs" / grammars.PACK / "bindings"
    bindings.mkdir(parents=True)
    (bindings.parent / "__init__.py").touch()
    real = grammars.verified_grammar("python")
    (bindings / real.name).write_bytes(real.read_bytes()[:-1] + b"!")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packs"))
    repo.write({**SHOP, "a.go": "package a"})
    causes = degraded(repo.ok("impact", "cart.py"))
    assert causes["cart.py"] == "the python grammar does not match the manifest"
    assert causes["a.go"] == "the go grammar is missing"


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "", "b.py": "def (:\nfrom . import (  # why\n x,\n a,\n)"},
        {"a.ts": "", "b.ts": "class {{{ (\nimport {\n x } from './a'"},
        {"a.h": "", "b.c": 'int (( {\n#include "a.h"\n'},
        {"a/a.go": "package a", "b.go": 'func {{ (\nimport (\n x "m/a"\n)', "go.mod": "module m"},
        {"src/a.rs": "", "src/b.rs": "fn {{ (\nuse crate::{x, a::A};", "src/lib.rs": ""},
    ],
    ids=lambda files: next(iter(files)),
)
def test_a_syntax_error_falls_back_to_the_import_scan_and_says_so(repo, files):
    used, user, *_ = files
    repo.write(files)
    reply = repo.ok("impact", used)
    assert (reply["files"], reply["complete"]) == ([user], False)
    assert "syntax error" in degraded(reply)[user]


def test_common_idioms_that_the_grammars_lack_degrade_nothing(repo, change):
    header = """\
        #ifdef __cplusplus
        extern "C" {
        #endif
        SHOP_API int tax(void);
        #ifdef __cplusplus
        }
        #endif
        class SHOP_EXPORT Cart : public Base { int total(); };
        """
    repo.commit({"a.h": header, "a.ts": "interface Box<out T, in U = T> {}", "test_a.c": '#include "a.h"\n'})
    assert repo.ok("index")["degraded"] == []
    assert [each["name"] for each in repo.ok("digest", "a.h")["symbols"]] == ["tax", "Cart", "Cart.total"]
    assert change({"a.h": header.replace("SHOP_API", "OTHER_API")}).tests == ["test_a.c"]


def test_a_degraded_header_may_declare_what_its_includer_defines(repo):
    included = '#include "a.h"\n'
    repo.write({"a.h": "DECLARE(int, tax) {{ (", "a.c": included + "int tax() {}", "test_a.c": included})
    reply = repo.ok("impact", "a.c::tax")
    assert (reply["tests"], reply["complete"]) == (["test_a.c"], False)


def test_people_are_told_what_is_degraded_and_what_to_do(repo):
    repo.write({**SHOP, **{f"broken{number}.py": "import cart\ndef (:" for number in range(7)}})
    shown = repo.cli("impact", "cart.py").out
    assert "Degraded: 2 more, which `keep-coding index` lists." in shown
    assert "Incomplete: broken6.py is degraded" in shown and "Next: Run the whole suite" in shown
    assert repo.cli("index").out.count("Degraded: ") == 7


def test_a_degraded_file_shows_even_where_it_is_not_reached(repo):
    repo.write({**SHOP, "broken.py": "def (:"})
    assert repo.ok("impact", "cart.py")["complete"]
    assert "Degraded: broken.py: it has a syntax error near line 1." in repo.cli("impact", "cart.py").out
    assert "broken.py" in doctor(repo)["index"].message
    assert "syntax error" in repo.cli("digest", "broken.py").out


def test_hostile_files_are_cut_off_by_name_and_spoil_nothing_else(repo):
    nested = "".join(f"{' ' * depth}if a:\n" for depth in range(600)) + " " * 600 + "b = 'c'\n"
    repo.write(
        {
            **SHOP,
            "nested.py": "import cart\n" + nested,
            "brackets.js": "const a = " + "[" * 600 + "]" * 600,
            "binary.py": hashlib.sha256().digest() * 9 + b"\0\0\0",
            "bundle.js": "require('./brackets');" + "a();" * 5000,
            "large.py": "import cart\n" + "a = 1\n" * (limits.MAX_BYTES_PARSED // 6),
            "latin.py": b"import cart  # caf\xe9\n",
            "wide.py": "import cart\r\n".encode("utf-16"),
        }
    )
    os.symlink("loop.py", repo.root / "loop.py")
    os.symlink(".", repo.root / "here")
    os.mkfifo(repo.root / "pipe.py")
    reply = repo.ok("impact", "cart.py")
    assert set(reply["files"]) == {"nested.py", "large.py", "latin.py", "wide.py", "test_cart.py"}
    assert degraded(reply) == {
        "nested.py": "the parser crashed or ran out of time on it",
        "binary.py": "it is binary",
        "bundle.js": "it is minified",
        "large.py": "it is larger than the parsing limit of 1,048,576 bytes",
    }
    assert repo.ok("impact", "brackets.js::a")["files"] == ["bundle.js"]
    assert [symbol["name"] for symbol in repo.ok("digest", "brackets.js")["symbols"]] == ["a"]
    repo.git("add", "loop.py", "here")
    assert not repo.ok("impact", "loop.py")["complete"]


@pytest.mark.parametrize("committed", [False, True])
def test_a_file_too_large_to_read_may_import_anything(repo, committed):
    repo.write({**SHOP, "huge.py": b"#" * (limits.MAX_BYTES_SCANNED + 1)})
    if committed:
        repo.commit()
    (reason,) = repo.ok("impact", "cart.py")["reasons"]
    assert reason.startswith("huge.py may import anything") and "16,777,216 bytes" in reason


def test_a_parser_that_cannot_start_is_not_trusted_or_remembered(repo, monkeypatch):
    repo.write(SHOP)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(repo.root / "absent"))
        assert not repo.ok("impact", "cart.py")["complete"]
    assert repo.ok("impact", "cart.py")["tests"] == ["test_cart.py"]


@pytest.mark.parametrize(
    "definition",
    [
        "def f():\n    return b'''\\N{\\u''' + tax()\n",
        "def f():\n    if (tax().\n  real):\n        return 1\n",
        "def f[T = list[int]](): return tax()\n",
    ],
)
def test_valid_python_that_the_grammar_cannot_read_is_not_degraded(repo, change, definition):
    uses = {f"test_{name}.py": f"from cart import {name}\ndef test(): {name}()\n" for name in "fg"}
    cart = f"from tax import tax\n{definition}def g(): return 2\n"
    repo.commit({"tax.py": "def tax(): return 1\n", "cart.py": cart, **uses})
    impact = change({"tax.py": "def tax(): return 2\n"})
    assert (impact.degraded, impact.tests, impact.complete) == ({}, ["test_f.py"], True)
