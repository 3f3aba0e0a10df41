import shutil

import pytest
from playwright.sync_api import expect

from tests.dashboard.browsing import chromium, served
from tests.dashboard.eventful import MARKUP
from tests.support import CHECKOUT

AXE = CHECKOUT / ".tools/axe/node_modules/axe-core/axe.min.js"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("chromium") and AXE.exists()), reason="needs scripts/tools/chromium"
    ),
]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Fails the test on any error in the console, which is also where the browser reports on the CSP."""
    complaints = []
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        opened = context.new_page()
        opened.on("console", lambda message: message.type == "error" and complaints.append(message.text))
        opened.on("pageerror", complaints.append)
        opened.on("dialog", complaints.append)
        yield opened
    assert complaints == []


@pytest.fixture
def url(own_copy, page):
    with served(own_copy) as address:
        # The end of the first audit redraws the page, which would come in the midst of a test's own steps.
        while not page.request.get(f"{address}/live.json").json()["version"].endswith(":True"):
            page.wait_for_timeout(50)
        yield address
        page.goto("about:blank")  # so that it polls no server that has gone


def serious_findings(page):
    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    return [
        (each["id"], each["nodes"][0]["html"])
        for each in violations
        if each["impact"] in ("serious", "critical")
    ]


def test_every_kind_of_page_keeps_markup_as_text_and_is_accessible_on_a_phone_too(page, url, eventful):
    paths = [
        *("/", "/phases/cart", "/phases/tax", "/plan", "/assumptions", "/timeline", "/knowledge?q=injected"),
        *("/impact?target=shop/cart.py", f"/claims/{eventful.new_claim}", "/runs/run_2020-01-01-a"),
    ]
    for path in paths:
        page.set_viewport_size({"width": 1280, "height": 800})
        page.emulate_media(color_scheme="light")
        page.goto(url + path)
        assert "<img src=x" in page.inner_text("main") and page.locator(".injected").count() == 0, path
        assert serious_findings(page) == [], path
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        if path in paths[:3]:  # these use every colour
            page.emulate_media(color_scheme="dark")
            assert serious_findings(page) == [], path


def test_the_way_from_the_overview_to_a_claims_evidence(page, url):
    page.goto(url)
    page.get_by_label("Copy keep-coding unblock tax").click()
    expect(page.get_by_text("Copied")).to_be_visible()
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
