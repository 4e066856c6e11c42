"""The page in a real browser, on a cluster that runs."""

import pytest
from playwright.sync_api import expect

from tests.gateway.serving import gateway_of, start_gateway
from tests.running import Site


@pytest.fixture(scope="module")
def up(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    with Site(folder, str(folder / "log.sqlite"), "moorage") as site:
        yield gateway_of(site, site.up("--port", 0, "--require-token"))


def submit(gateway, name):
    job = {"job": name, "resources": {"cpu": 1}, "run": {"command": ["sleep", "600"]}}
    gateway.http("u1").post("/v1/jobs", json=job).raise_for_status()


def test_the_printed_address_shows_decisions_as_they_are_made_but_not_in_the_past(up, open_tab):
    tab = open_tab(up, f"#token={up.printed_token}")
    page = tab.page
    assert page.url == f"{up.url}/"
    expect(page.locator("#feed-state")).to_have_text("as they are made")
    before = len(tab.requests)
    submit(up, "first")
    expect(page.locator("#feed li")).to_contain_text(["first started"])
    assert not [url for url in tab.requests[before:] if "decisions" in url], "it came through the open stream"
    expect(page.locator("#totals")).to_contain_text("1 of 8")

    page.get_by_label("Previous step").click()
    expect(page.locator("#feed-state")).to_contain_text("up to")
    submit(up, "second")
    page.reload()
    expect(page.locator("#feed-state")).to_contain_text("up to")
    expect(page.locator("#feed")).not_to_contain_text("second")
    page.get_by_role("button", name="Go to live").click()
    expect(page.locator("#feed li")).to_contain_text(["second started", "first started"])
    assert not [url for url in [*tab.requests, page.url] if up.printed_token in url]


def test_it_asks_for_a_token_until_it_has_a_good_one_and_can_forget_it(up, open_tab):
    tab = open_tab(up, "#view=nodes")
    page, dialog, tab.expected_errors = tab.page, tab.page.get_by_role("dialog"), ("status of 401",)
    dialog.get_by_label("Token").fill("wrong")
    with page.expect_response(lambda response: response.status == 401):
        page.keyboard.press("Enter")
    dialog.get_by_label("Token").fill(up.token("u2", "read"))
    page.keyboard.press("Enter")
    expect(page.locator("#node-count")).to_have_text("1")
    expect(dialog).to_be_hidden()

    page.get_by_role("button", name="Token", exact=True).click()
    page.get_by_role("button", name="Forget the token").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a token")
    expect(page.locator("#node-count")).to_be_hidden()
    assert page.evaluate("localStorage.length") == 0

    page.goto(f"{up.url}/#token={up.printed_token}&view=nodes")
    expect(dialog).to_be_hidden()
    assert page.url == f"{up.url}/#view=nodes"


def test_a_lost_gateway_is_shown_and_what_was_missed_arrives_when_it_is_back(up, open_tab):
    gateway = start_gateway(up.site)
    tab = open_tab(gateway)
    page, tab.expected_errors = tab.page, ("net::ERR_",)
    expect(page.locator("#feed-state")).to_have_text("as they are made")
    gateway.background.stop()
    expect(page.get_by_role("alert")).to_contain_text("The gateway does not answer")
    expect(page.locator("#live")).to_have_text("Offline")

    submit(up, "missed")
    start_gateway(up.site, "--port", gateway.url.rpartition(":")[2])
    expect(page.locator("#feed li", has_text="missed started")).to_have_count(1)
    expect(page.locator("#live")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_be_hidden()
