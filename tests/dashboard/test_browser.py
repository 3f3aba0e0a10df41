"""The pages in a real Chromium and a real Firefox."""

import json
import shutil
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from keepcoding.briefing import run_state
from tests.dashboard.browsing import PROGRAMS, launched, served
from tests.dashboard.eventful import MARKUP
from tests.dashboard.two_jobs import DONE_WHEN, LONG_TITLES
from tests.projects import GOOD_CART, amend, checkpoint, phase, started
from tests.support import CHECKOUT

AXE = CHECKOUT / ".tools/axe/node_modules/axe-core/axe.min.js"
pytestmark = pytest.mark.slow
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    if not shutil.which(PROGRAMS[request.param]):
        pytest.skip(f"needs scripts/tools/{request.param}")
    with launched(request.param) as opened:
        yield opened


@pytest.fixture
def page(browser):
    """Fails the test on any error in the console, which is also where the browser reports on the CSP."""
    complaints = []
    with browser.new_context() as context:
        opened = context.new_page()
        opened.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        for event in ("pageerror", "dialog"):
            opened.on(event, lambda complaint: complaints.append(complaint))
        yield opened
    assert complaints == []


@contextmanager
def dashboard_of(repo, page, *options):
    with served(repo, *options) as address:
        # The end of the first audit redraws the page, which would come in the midst of a test's own steps.
        while (
            not httpx.get(f"{address}/live.json", trust_env=False, timeout=60)
            .json()["version"]
            .endswith(":True")
        ):
            time.sleep(0.05)
        yield address
        page.close()  # so that it polls no server that has gone


@pytest.fixture
def url(own_copy, page):
    with dashboard_of(own_copy, page) as address:
        yield address


def serious_findings(page):
    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]


def test_every_kind_of_page_keeps_markup_as_text_and_is_accessible_on_a_phone_too(
    page, url, eventful, browser
):
    if not AXE.exists():
        pytest.skip("needs scripts/tools/chromium")
    audits = browser.browser_type.name == "chromium"  # axe finds the same in both, and is slow
    paths = [
        *("/", "/phases/cart", "/phases/tax", "/plan", "/assumptions", "/timeline", "/knowledge?q=injected"),
        *("/impact?target=shop/cart.py", f"/claims/{eventful.new_claim}", "/runs/run_2020-01-01-a"),
        *("/projects", "/requirements/1"),
    ]
    for path in paths:
        page.set_viewport_size({"width": 1280, "height": 800})
        page.goto(url + path)
        assert "<img src=x" in page.inner_text("main") and page.locator(".injected").count() == 0, path
        for theme in ("light", "dark") if path in paths[:3] else ("light",):  # those use every colour
            page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
            assert not audits or serious_findings(page) == [], path
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path


def test_the_way_from_the_overview_to_a_claims_evidence(page, url, browser):
    may_read_clipboard = browser.browser_type.name == "chromium"
    if may_read_clipboard:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(url)
    page.get_by_label("Copy keep-coding unblock tax").click()
    if may_read_clipboard:
        assert page.evaluate("navigator.clipboard.readText()") == "keep-coding unblock tax"
    page.get_by_label("Switch between light and dark").click()
    page.locator("#phases a[href$=tax]").press("Enter")
    expect(page.locator("mark", has_text="error: no tax")).to_be_visible()
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    page.get_by_role("link", name="Knowledge").click()
    page.get_by_label("As of").fill("2020-06-01T09:30")
    page.get_by_role("button", name="Search").click()
    expect(page.get_by_text("ten apples")).to_be_visible()
    page.get_by_role("link", name="holds").click()
    page.get_by_role("link", name="twenty pears").click()
    expect(page.locator("mark")).to_have_text(MARKUP)


def test_a_live_update_keeps_the_readers_place(page, url, own_copy):
    page.set_viewport_size({"width": 1280, "height": 500})
    page.goto(url + "/phases/tax")
    page.get_by_text("Attestation").click()
    output = page.get_by_label("Output")
    output.evaluate("element => element.scrollTo(0, 123)")
    position = page.evaluate("scrollY")
    own_copy.ok("decide", "Charge tax last", "--rationale", "The law says so", "--phase", "tax")
    expect(page.get_by_text("Charge tax last")).to_be_attached()
    assert page.evaluate("scrollY") == position > 0
    assert output.evaluate("element => element.scrollTop") == 123
    expect(page.get_by_text("policyHash")).to_be_visible()
    expect(page.get_by_text("Attestation")).to_be_focused()

    page.goto(url + "/knowledge")
    page.get_by_role("searchbox").fill("half typed")
    own_copy.ok("claims", "capture", "--object", "Git is installed", "git", "version")
    expect(page.get_by_text("Git is installed")).to_be_attached()
    expect(page.get_by_role("searchbox")).to_have_value("half typed")


def test_an_export_works_with_no_server(page, eventful, tmp_path):
    eventful.repo.ok("dashboard", "--export", tmp_path / "review")
    page.goto((tmp_path / "review/index.html").as_uri())
    page.locator("#phases a").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    assert page.locator(".card").first.evaluate("card => getComputedStyle(card).borderRadius") == "12px"


def test_a_reviewer_goes_from_the_list_of_projects_to_a_proof_and_its_diff(page, two_jobs):
    with dashboard_of(two_jobs.repo, page) as url:
        page.goto(url)
        page.get_by_role("link", name="Projects").click()
        page.get_by_role("link", name="Add discounts").click()
        expect(page.locator("main section").first).to_have_id("requirements")
        expect(page.get_by_text("Later work has changed HEAD")).to_be_visible()
        expect(page.locator("#review li")).to_have_count(1)
        page.get_by_role("link", name=DONE_WHEN[0]).click()
        expect(page.locator("#tests mark").first).to_contain_text("def test_discount")
        expect(page.locator("#before")).to_contain_text("has no attribute 'discount'")
        expect(page.locator("#after")).to_contain_text("OK")

        page.get_by_role("link", name="Overview").first.click()
        page.locator("#phases a").click()
        expect(page.locator("#diff summary code")).to_have_text(
            [
                "data/huge.txt",
                "data/prices.csv",
                "docs/old name.md → docs/prices.md",
                "shop/cart.py",
                "tests/test_cart.py",
            ]
        )
        cart = page.locator("#diff details", has_text="shop/cart.py")
        expect(cart.locator(".functions li")).to_have_text(
            ["show untested It only prints", "discount noticed by tests"]
        )
        colours = cart.locator(".added span").evaluate_all(
            "all => all.map(each => getComputedStyle(each).color)"
        )
        assert len(set(colours)) >= 4 and page.locator(".injected").count() == 0
        cart.locator("summary").click()
        expect(cart.locator(".listing")).to_be_hidden()
        page.get_by_role("button", name="Fold or unfold all").click()
        expect(page.locator("#diff details[open]")).to_have_count(0)
        expect(page.locator(".gates").first.locator("li", has_text="budget")).to_contain_text("skipped")

        page.get_by_role("link", name="Impact").click()
        page.get_by_label("File, folder or symbol").fill("shop/__init__.py")
        page.get_by_role("button", name="Explore").click()
        expect(page.get_by_text("What depends on it was changed by cart")).to_be_visible()


def test_parallel_phases_paging_running_agents_and_a_damaged_receipt(page, own_jobs):
    with dashboard_of(own_jobs, page) as url:
        page.goto(url)
        expect(page.locator(".box.passed b")).to_have_text(LONG_TITLES[0])
        expect(page.locator(".box.working b")).to_have_text(LONG_TITLES[1])
        for box in page.locator(".box.passed, .box.working").all():
            frame, label = box.locator("rect").bounding_box(), box.locator("b").bounding_box()
            assert label["x"] + label["width"] < frame["x"] + frame["width"]
            assert box.locator("b").evaluate("label => getComputedStyle(label).overflowX") == "hidden"
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".box")).to_have_count(5)

        state = own_jobs.root / ".git/keep-coding"
        (folder := Path(run_state.run_folder(state))).mkdir(exist_ok=True)
        agent = {"phase": "ship", "step": "working", "startedAt": "2026-01-01T00:00:00Z", "log": "ship.log"}
        (folder / run_state.AGENTS_FILE).write_text(json.dumps({"agents": [agent]}))
        (lock := run_state.run_lock(state)).acquire(10)
        expect(page.locator("#agent-ship h3")).to_contain_text("Working")
        (folder / "ship.log").write_text(f"\x1b[1mReading\x1b[0m {MARKUP}\n")
        expect(page.locator("#agent-ship pre")).to_have_text(f"Reading {MARKUP}")
        lock.release()
        expect(page.locator("#agents")).to_have_count(0)

        (receipt,) = own_jobs.root.glob(".keep-coding/projects/*/receipts/*-tax-*.json")
        own_jobs.commit({receipt: receipt.read_text().replace("Do the work", "Do it all")})
        expect(page.locator("#review li").first).to_contain_text("Damaged proof")
        expect(page.get_by_text("HEAD is not what its receipts describe")).to_be_visible()


def test_an_operator_answers_while_the_page_stays_live(page, shop):
    started(shop, phase(requiresApproval=True)).write({"shop/cart.py": GOOD_CART})
    checkpoint(shop)
    shop.write({"shop/cart.py": GOOD_CART + "OTHER = 1\n"})
    checkpoint(shop, "--dry-run")
    shop.write({"shop/cart.py": GOOD_CART})
    with dashboard_of(shop, page) as url:
        page.goto(url + "/phases/cart")
        expect(page.locator("#diff .added").last).to_contain_text("count = len")
        command = page.locator("#waiting .command code").first
        command.select_text()
        shop.ok("decide", "Count with len", "--rationale", "Prices are a list")
        expect(page.get_by_text("Count with len")).to_be_attached()
        selected = page.evaluate("getSelection().toString()")
        assert selected == command.inner_text()
        shop.ok(*selected.split()[1:], "--note", "It reads well", "--yes")
        expect(page.get_by_text("Your note: It reads well")).to_be_visible()
        expect(page.locator("#attempts .badge")).to_have_text(
            ["passed", "would need approval", "dry run", "approved"]
        )
        expect(page.locator("#waiting")).to_have_count(0)

        page.goto(url)
        amend(shop, contractPatch={"doneWhen": ["It compiles"]})
        expect(page.locator("#waiting .added")).to_contain_text("It compiles")
        page.get_by_role("link", name="Read the whole plan").click()
        expect(page.get_by_text("held for approval")).to_be_visible()

        page.get_by_role("link", name="Knowledge").click()
        expect(page.get_by_role("searchbox")).to_be_visible()
        expect(page.locator(".badge.again")).to_have_count(0)
        shop.write({"shop/cart.py": GOOD_CART + "OTHER = 1\n"})
        expect(page.locator(".badge.again").first).to_have_text("stale")


def test_the_pages_work_without_javascript(browser, two_jobs):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        # That option does nothing in Firefox. The policy allows no script but this one.
        page.route("**/page.js", lambda route: route.abort())
        with dashboard_of(two_jobs.repo, page, "--project", two_jobs.first) as url:
            page.goto(url)
            expect(page.locator("#live")).to_be_empty()
            expect(page.locator("#theme")).to_be_hidden()
            page.locator("#phases a").click()
            prices = page.locator("#diff details", has_text="prices.csv")
            prices.locator("summary").click()
            prices.get_by_role("link", name="more lines").click()
            expect(page.locator("#diff .added")).to_have_count(3200)
