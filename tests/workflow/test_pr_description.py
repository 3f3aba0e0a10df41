import html
import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, GateResult
from keepcoding.workflow.review import concerns
from keepcoding.workflow.review.markdown import Section, code, fit_to_size, prose, row, text
from tests.projects import GOOD_CART, amend, checkpoint, passes, phase, started
from tests.support import Repo

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = "a | b\n# c <script>x</script> @someone fixes #12 [d](https://example.com) `e"
PIECES = [*"|`\\<>&*_[]()!#-+~=@:. \n1a", "<b>", "&amp;", "@someone", "#12", "https://", "1. ", "---", "```"]
markup = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def section(markdown, title):
    return markdown.partition(f"## {title}\n")[2].partition("\n## ")[0]


def clone_of(repo, folder):
    repo.git("clone", "-q", ".", folder)
    return Repo(folder)


def test_finished_work_reads_the_same_in_a_clone_until_something_is_slipped_in(shop, tmp_path):
    started(shop).write({"shop/cart.py": GOOD_CART})
    shop.ok("decide", "Count with len", "--rationale", "Prices are a list")
    commit = passes(shop)["commit"]
    assert "**Unfinished.** 1 of 1 phase passed, but the final run" in shop.cli("pr-description").out
    shop.ok("complete")
    reply = shop.ok("pr-description")
    markdown = reply["markdown"]
    assert reply["complete"] and "**Complete.**" in markdown and "**Unproved phase** (`cart`)" in markdown
    assert f"| `cart` | passed | {commit[:12]} | Do the work |" in markdown
    assert "| `python -S check.py` | exit 0 |" in section(markdown, "What was run")
    assert "- Count with len: Prices are a list" in markdown

    clone = clone_of(shop, tmp_path / "clone")
    assert clone.cli("pr-description").out == markdown
    clone.commit({"shop/late.py": "LATE = 1\n"})
    reply = clone.ok("pr-description")
    assert not reply["complete"] and "**Not verified.**" in reply["markdown"]
    assert "shop/late.py is unverified" in section(reply["markdown"], "Look at this first")

    receipt = min(shop.root.glob(".keep-coding/projects/*/receipts/*.json"))
    shop.commit({receipt: receipt.read_text().replace("Do the work", "Do it all")})
    reply = shop.ok("pr-description")
    assert (
        not reply["complete"]
        and "Damaged proof" in reply["markdown"]
        and "| passed |" not in reply["markdown"]
    )


def test_exceptions_come_first_and_unfinished_work_is_called_so(shop, tmp_path):
    started(shop, phase(title=HOSTILE, budget={"maxTokens": 10}), phase("tax"), phase("ship"))
    assert "Nothing is verified" in shop.cli("pr-description").out
    shop.write({"shop/cart.py": GOOD_CART})
    wrong = shop.ok("assume", "add", "Prices are floats", "--confidence", 0.9, "--link", "shop/cart.py")["id"]
    shop.ok("assume", "invalidate", wrong, "--cause", "They are cents")
    shop.ok("usage", "--tokens", 11)
    checkpoint(shop)
    shop.ok("waive", "cart", "--reason", f"Nearly there {HOSTILE}", "--yes")
    shop.cli("unblock", "cart", "--yes")
    passes(shop)
    shop.commit({"README.md": "# Edited between phases\n"})
    shop.ok("approve", amend(shop, phasePatches={"ship": {"maxAttempts": 5}}).json["id"], "--yes")
    shop.ok("start", "tax")
    shop.write({"shop/tax.py": "RATE = 20\n"})
    passes(shop)
    shop.ok("start", "ship")
    shop.ok("assume", "add", "Shipping is flat", "--confidence", 0.8)
    shop.ok("block", "--reason", HOSTILE)

    markdown = shop.cli("pr-description").out
    assert "**Unfinished.** 2 of 3 phases passed." in markdown and "| `ship` | **blocked** |" in markdown
    assert re.findall("^## (.*)", markdown, re.MULTILINE)[:2] == ["Requirements", "Look at this first"]
    first = section(markdown, "Look at this first")
    assert re.findall(r"^- \*\*(.*?)\*\*", first, re.MULTILINE) == [
        "Waiver",
        "Unproved phase",
        "Unproved phase",
        "Change outside any phase",
    ]
    assert "Weakened plan" in section(markdown, "Approved by the operator")
    assert "Nearly there" in first and "README.md changed between checkpoints 1 and 2" in first
    assert "Shipping is flat (confidence 80%)" in section(markdown, "Open assumptions")
    assert "They are cents" in section(markdown, "Assumptions that proved wrong")
    assert not re.search(
        r"<script|@someone|#12|https://", html.unescape(GITHUB.render(markdown).replace("&lt;", ""))
    )

    cloned = clone_of(shop, tmp_path / "clone").cli("pr-description").out
    assert section(cloned, "Look at this first") == first and "| `ship` | **not started** |" in cloned
    shop.ok("abandon", "--reason", "No time", "--yes")
    assert "**Abandoned.** 2 of 3" in shop.cli("pr-description").out


def test_a_phase_that_was_re_verified_keeps_its_own_summary(shop):
    started(shop, phase("receipt"), phase()).write({"shop/receipt.py": "from shop.cart import total\n"})
    commit = passes(shop)["commit"][:12]
    shop.ok("start")
    shop.write({"shop/cart.py": "def total(prices):\n    return sum(prices, 0)\n"})
    passes(shop)
    assert f"| passed, and re-verified | {commit} | Do the work |" in shop.cli("pr-description").out


def test_with_nothing_to_describe_it_says_what_to_do(repo):
    assert repo.cli("pr-description", "--json").json["error"]["code"] == "no-project"
    repo.ok("init", stdin="Extend the cart, at a confidential price")
    assert "There is no plan" in repo.cli("pr-description").out
    assert (
        repo.cli("pr-description", "--project", "nonesuch", "--json").json["error"]["code"]
        == "unknown-project"
    )


def test_the_first_list_names_each_thing_once_and_leaves_out_what_needs_no_judgement():
    def checkpoint_of(phase, *codes, **proof):
        findings = [Finding(code=each, message=each, severity="warning") for each in codes]
        findings.append(Finding(code="impact", message="impact", severity="note"))
        gate = GateResult(name="proof", outcome="passed", findings=findings, proof=PhaseProof(**proof))
        return concerns.PassedGates(phase, [gate])

    checkpoints = [
        checkpoint_of(
            "a", "flaky-tests", "tests-rewritten", outcome="proved", unnoticed=["a.py::f", "a.py::g"]
        ),
        checkpoint_of("b", "tests-rewritten", "ci-weakened", outcome="proved", noticed=["a.py::f"]),
        checkpoint_of("b", outcome="unbroken"),
        checkpoint_of("c", "untested-code", outcome="approved", unnoticed=["c.py::h"]),
    ]
    review = concerns.review_of(concerns.of_checkpoints(checkpoints, []))
    assert [[each.kind for each in part] for part in review] == [
        ["rewritten-tests", "loosened-ci", "untested"],
        ["approved"],
        ["warning"],
    ]
    assert review.first[-1].message.startswith("`g` was changed")


@given(markup)
def test_any_text_renders_as_itself(words):
    rendered = GITHUB.render(f"- {text(words)}")
    assert set(re.findall(r"<(\w+)", rendered)) == {"ul", "li"} and rendered.count("<li>") == 1
    shown = html.unescape(re.sub(r"</?(ul|li)>|\n", "", rendered))
    assert shown.replace("\u200b", "") == one_line(words)
    assert not re.search(r"@\w|(?<!&)#\d|://", shown)


@given(markup, markup, markup)
def test_no_text_leaves_its_cell(first, second, third):
    line = row(text(first), code(second), prose(third), "last")
    rendered = GITHUB.render(Section("Table", [line], list("abcd")).render(1))
    assert set(re.findall(r"<(\w+)", rendered)) <= {"h2", "table", "thead", "tbody", "tr", "th", "td", "code"}
    assert "<td>last</td>\n</tr>" in rendered


def test_a_long_description_fits_and_says_what_was_left_out():
    lines = [f"- {number} {'é' * 300}" for number in range(2000)]
    sections = [Section("First", lines[:60], weight=4), Section("Long", lines), Section("Short", ["- kept"])]
    document = fit_to_size("Goal", sections, "The end", 65_536)
    assert 50_000 < len(document.encode()) <= 65_536
    assert section(document, "First").count("\n- ") == 60 and "- kept" in document
    kept = section(document, "Long").count("\n- ")
    assert f"And {2000 - kept:,} more" in document and document.endswith("The end\n")
