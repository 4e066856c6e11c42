"""The machine's Chromium, and pages that fail their test if they log an error or ask another origin for anything."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.story import write_journal
from tests.gateway.serving import start_gateway
from tests.running import DEADLINE, Site
from tools.bench.browser import chromium, find_chromium, settle

expect.set_options(timeout=DEADLINE * 1000)


class Tab:
    def __init__(self, context, origin):
        self.page = context.new_page()
        self.origin = origin
        self.requests, self.errors = [], []
        self.expected_errors = ()  # Chromium logs every request that fails
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", lambda dialog: self.errors.append("a script opened a dialog") or dialog.dismiss())

    def check(self):
        assert [error for error in self.errors if not any(text in error for text in self.expected_errors)] == []
        assert [url for url in self.requests if not url.startswith(f"{self.origin}/")] == []

    def go_to(self, moment):
        self.page.get_by_label("Moment", exact=True).fill(moment)
        self.page.keyboard.press("Enter")
        settle(self.page)


# For a module only, since Playwright keeps an event loop running, beside which no async test can.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("the dashboard's tests need chromium on PATH, or its path in MOORAGE_TEST_CHROMIUM")
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_tab(browser):
    tabs = []

    def open_tab(gateway, fragment="", **options):
        defaults = {"timezone_id": "UTC", "viewport": {"width": 1280, "height": 900}, "reduced_motion": "reduce"}
        context = browser.new_context(**defaults | options)
        context.set_default_timeout(DEADLINE * 1000)
        tabs.append(Tab(context, gateway.url))
        tabs[-1].page.goto(f"{gateway.url}/{fragment}")
        settle(tabs[-1].page)
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        tab.page.context.close()
    for tab in tabs:
        tab.check()


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A gateway that serves the story's journal."""
    folder = tmp_path_factory.mktemp("recorded")
    with Site(folder, str(folder / "unused.sqlite"), "moorage") as site:
        yield start_gateway(site, "--journal", write_journal(folder / "journal"))
