"""The manual names only what exists."""

import os
import re
from functools import cache
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from scripts.release import commands, tutorial
from tests.support import CHECKOUT

PAGES = sorted(page for glob in ("*.md", "docs/**/*.md", "skills/**/*.md") for page in CHECKOUT.glob(glob))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))


@cache
def tokens_of(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


@cache
def anchors_of(page):
    tokens = tokens_of(page)
    titles = [tokens[place + 1].content for place, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def problem_with(call):
    """`call` is what follows `keep-coding`. A word that is not in lower case stands for something."""
    known, name = commands.all_commands(), ""
    words = re.sub(r"""(["']).*?\1""", "TEXT", call).split()
    while words and commands.is_group(known[name]):
        if words[0] == "-C":
            del words[:2]
        elif re.fullmatch(r"[a-z][a-z-]*", words[0]):
            name = f"{name} {words.pop(0)}".strip()
            if name not in known:
                return f"there is no command `{name}`"
        elif words[0].startswith("-"):
            break
        else:
            return None
    flags = {"-h", "--help"} | {
        flag for each in commands.options_of(known[name]) for flag in commands.flags_of(each)
    }
    for word in words:
        if word in ("--", "|", "&&", "#", "<", ">"):
            break
        if (flag := re.match(r"\[?(--?[A-Za-z][\w-]*)", word)) and flag[1] not in flags:
            return f"`{name}` has no option {flag[1]}"
    return None


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for token in tokens_of(page):
        link = token.attrs.get("href") or token.attrs.get("src")
        if link and not re.match(r"[a-z]+:", link):
            path, _, anchor = unquote(link).partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(link)
    assert broken == []


@each_page
def test_commands_and_their_options_exist(page):
    code = [
        token.content for token in tokens_of(page) if token.type in ("code_inline", "fence", "code_block")
    ]
    calls = re.findall(
        r"(?:^ *|[`$|&:] ?)keep-coding ([^`\n]+)", "\n".join(code).replace("\\\n", " "), re.MULTILINE
    )
    assert {call: problem for call in calls if (problem := problem_with(call))} == {}


@pytest.mark.parametrize("call", ["finish", "plan store FILE", "-C shop verify --reply", "start [--again]"])
def test_a_wrong_call_is_noticed(call):
    assert problem_with(call)


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path):
    assert tutorial.follow(tmp_path, os.environ) == []


@pytest.mark.parametrize(
    ("block", "problem"),
    [
        ("console\n$ echo one\ntwo", "it did not print: two"),
        ("console\n$ true  # exits 1", "it exited 0, not 1"),
        ("sh\nfalse\ntrue", "The shell stopped"),
    ],
)
def test_a_tutorial_that_has_drifted_is_noticed(tmp_path, block, problem):
    (tmp_path / "page.md").write_text(f"```{block}\n```\n")
    [found] = tutorial.follow(tmp_path, os.environ, tmp_path / "page.md")
    assert problem in found
