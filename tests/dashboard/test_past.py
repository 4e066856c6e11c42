"""The page in a real browser, on the journal of `story.py`."""

import re

from playwright.sync_api import expect

from tests.dashboard.story import MARKUP
from tools.bench.browser import settle


def link(within, name):
    return within.get_by_role("link", name=name, exact=True).first


def figures_of(page, queue):
    """Used, quota, borrowed and limit."""
    return page.locator(f'#queues tr[data-key="{queue}"] td').all_inner_texts()[2:6]


def job_names(page):
    return page.locator("#jobs tbody .chip")


def test_an_evicted_job_leads_to_its_cause_and_back_to_the_moment(recorded, open_tab):
    page = open_tab(recorded).page
    link(page, "Jobs").click()
    page.get_by_label("Search jobs").fill("speech-2")
    expect(job_names(page)).to_have_text(["speech-2"])
    link(page.locator("#jobs"), "speech-2").click()
    expect(page.locator(".title .badge")).to_have_text("running")

    eviction = page.locator(".history li.bad")
    link(eviction, "vision-1").click()
    expect(page.locator("h1")).to_have_text("vision-1")
    expect(page.locator(".title .badge")).to_have_text("succeeded")
    link(page.locator(".facts div", has_text="It took room from"), "speech-2").click()

    link(eviction, "08:10:00").click()
    expect(page.locator(".title .badge")).to_have_text("stopping")
    expect(page.get_by_label("Moment", exact=True)).to_have_value("2027-01-15 08:10:00")
    expect(page.locator("#feed li").nth(1)).to_contain_text("speech-2 evicted for vision-1")
    expect(page.locator("#job")).not_to_contain_text("08:20:20")  # when it started again

    page.get_by_label("Next step").click()
    expect(page.locator(".title .badge")).to_have_text("waiting")
    expect(page.locator(".facts div", has_text="Room is held by")).to_contain_text("vision-1")


def test_the_slider_moves_queues_map_and_decisions_together(recorded, open_tab):
    tab = open_tab(recorded)
    page, slider = tab.page, tab.page.get_by_label("Time slider")
    assert figures_of(page, "speech") == ["8", "4", "4", "\N{EN DASH}"]
    assert figures_of(page, "lab") == ["8", "8", "\N{EN DASH}", "10"]
    expect(page.locator("#feed li").first).to_contain_text("held-10 was cancelled")

    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] - 8, box["y"] + 12)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 12, steps=5)
    page.mouse.up()
    settle(page)
    assert figures_of(page, "speech")[0] == figures_of(page, "vision")[0] == "4"
    expect(page.locator("#feed li").first).to_contain_text("vision-1 started")
    page.locator("canvas").hover(position={"x": 170, "y": 35})
    expect(page.locator("#tip")).to_contain_text(re.compile("vision-1GPU [4-7] · running"))

    slider.press("Home")
    expect(page.locator("#feed")).to_contain_text("No decisions")
    slider.press("Shift+ArrowRight")
    expect(page).to_have_url(re.compile("#at=step:2$"))
    slider.press("End")
    expect(page).to_have_url(f"{recorded.url}/#")
    expect(page.locator("#feed li").first).to_contain_text("held-10 was cancelled")


def test_a_drag_asks_only_for_its_first_and_last_moment_while_the_gateway_is_slow(recorded, open_tab):
    page = open_tab(recorded).page
    held = []
    page.route("**/v1/dashboard/overview?*", lambda route: route.continue_() if held else held.append(route))
    asked = []
    page.on("request", lambda request: "/overview" in request.url and asked.append(request.url))
    for place in range(950, 450, -50):
        page.get_by_label("Time slider").fill(str(place))
    assert len(asked) == len(held) == 1
    held[0].continue_()
    settle(page)
    assert [url.rpartition("T")[2] for url in asked] == ["08%3A28%3A30Z", "08%3A15%3A00Z"]
    expect(page.get_by_label("Moment", exact=True)).to_have_value("2027-01-15 08:15:00")
    assert figures_of(page, "vision")[0] == "4"


def test_a_search_that_is_overtaken_is_given_up(recorded, open_tab):
    page = open_tab(recorded, "#view=jobs").page
    page.route("**/v1/dashboard/jobs?q=held", lambda route: None)
    with page.expect_request("**/jobs?q=held"):
        page.get_by_label("Search jobs").fill("held")
    with page.expect_event("requestfailed"):
        page.get_by_label("Search jobs").fill("vision")
    expect(job_names(page)).to_have_text(["vision-1"])
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_shared_address_opens_the_same_view_in_another_zone(recorded, open_tab):
    tab = open_tab(recorded, "#view=jobs", timezone_id="Asia/Tokyo", permissions=["clipboard-read", "clipboard-write"])
    page = tab.page
    page.keyboard.press("/")
    page.keyboard.type("user:u1")
    expect(job_names(page)).to_have_text(["speech-2", "speech-1"])
    page.get_by_role("navigation", name="State").get_by_text("Waiting").click()
    tab.go_to("2027-01-15 17:15")
    expect(job_names(page)).to_have_text(["speech-2"])
    address = f"{recorded.url}/#view=jobs&q=user:u1&state=waiting&at=2027-01-15T08:15:00Z"
    expect(page).to_have_url(address)
    page.get_by_label("Copy a link to this moment").click()
    expect(page.locator("#toast")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == address

    other = open_tab(recorded, address.removeprefix(f"{recorded.url}/")).page
    assert other.locator("#jobs").inner_text() == page.locator("#jobs").inner_text()
    expect(other.get_by_label("Search jobs")).to_have_value("user:u1")
    expect(other.get_by_label("Moment", exact=True)).to_have_value("2027-01-15 08:15:00")

    tab.go_to("-10m")
    expect(page).to_have_url(re.compile("at=2027-01-15T08:20:00Z$"))


def test_markup_in_a_name_or_a_label_stays_text(recorded, open_tab):
    page = open_tab(recorded).page

    def expect_text_in(selector):
        expect(page.locator(selector)).to_contain_text(MARKUP)
        assert page.locator(".columns :is(img, b), #tip :is(img, b)").count() == 0

    expect_text_in("#queues")
    expect_text_in("#feed")
    link(page.locator("#feed"), MARKUP).click()
    expect_text_in("h1")
    link(page.locator("#feed"), "speech-2").click()
    expect_text_in("#job .tags")
    link(page, f"note={MARKUP}").click()
    expect(job_names(page)).to_have_text(["speech-2"])
    link(page, "Jobs").click()
    expect_text_in("#jobs")
    page.goto(f"{recorded.url}/#view=nodes&node=gpu-10")
    expect_text_in("#node")
    page.locator("#map").press("ArrowRight")
    expect_text_in("#tip")


def test_the_map_answers_to_keys_and_clicks(recorded, open_tab):
    page = open_tab(recorded, "#view=nodes&at=2027-01-15T08:10:10Z").page
    page.locator("#map").press("End")
    expect(page.locator("#tip")).to_contain_text("gpu-10 · cordoned")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#tip")).to_contain_text("4 of 16 CPUs in use")
    page.keyboard.press("Home")
    expect(page.locator("#tip")).to_contain_text("Reserved for vision-1")
    page.keyboard.press("Enter")
    expect(page.locator("#node tbody .badge")).to_have_text(["running", "stopping"])
    page.locator("canvas").click(position={"x": 170, "y": 35})
    expect(page.locator("h1")).to_have_text("speech-2")


def test_a_bad_moment_and_a_job_that_is_not_there_say_so_and_offer_a_way_out(recorded, open_tab):
    tab = open_tab(recorded, "#view=job&job=vision-1")
    page, tab.expected_errors = tab.page, ("status of 404", "status of 422")
    tab.go_to("teatime")
    expect(page.get_by_role("alert")).to_contain_text('"teatime" is not a moment')
    tab.go_to("08:05")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("#job")).to_contain_text("had not been submitted by then")
    link(page, "Look for it in the present").click()
    expect(page.locator("h1")).to_have_text("vision-1")


def test_no_view_is_wider_than_a_phone(recorded, open_tab):
    page = open_tab(recorded, viewport={"width": 360, "height": 700}, color_scheme="dark").page
    for view in "view=jobs", "view=nodes&node=gpu-10", "view=job&job=speech-2", "view=overview":
        page.goto(f"{recorded.url}/#{view}")
        page.locator(f"main[data-{view.partition('&')[0]}]").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view
