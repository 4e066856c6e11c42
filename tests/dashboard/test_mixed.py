"""The page in a real browser, on the journal of `mixed_story.py`."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.mixed_story import EVENTS
from tests.dashboard.story import MARKUP, SECRET, write_journal
from tests.gateway.serving import start_gateway
from tests.running import Site


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    with Site(folder, str(folder / "unused.sqlite"), "moorage") as site:
        yield start_gateway(site, "--journal", write_journal(folder / "journal", EVENTS))


def fact(page, name):
    return page.locator(".facts > div:visible", has=page.get_by_text(name, exact=True)).locator("dd")


def cells(page, rows):
    return page.locator(rows).locator("td").all_inner_texts()


def test_the_overview_has_flavors_and_the_policy_as_they_were_at_the_moment(mixed, open_tab):
    tab = open_tab(mixed)
    page, dash = tab.page, "\N{EN DASH}"
    expect(page.locator("#totals")).to_contain_text("12.75 of 18")
    expect(page.locator("#totals")).to_contain_text("1 bad GPU")
    expect(page.locator('#queues tr[data-key="lab"]')).to_contain_text("shortest first")
    assert cells(page, '#queues tr[data-key="lab"]')[2:9] == ["12", "16", dash, dash, "2", "1", "0.250"]
    assert cells(page, "#queues tr:has(.flavored)")[2:6] == ["8", "5", "3", "10"]
    assert cells(page, '#flavors tr[data-key="l4"]')[2:] == ["0.75", "1", "1", "1"]
    expect(fact(page, "Topology levels")).to_have_text("block \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} rack")
    expect(page.locator("#feed")).to_contain_text("0.5 GPUs on small · l4")

    page.get_by_label("Resource of the queues").select_option(label="GPUs on a100")
    expect(page.locator("#totals")).to_contain_text("8 of 12")
    expect(page.locator("#node-count")).to_have_text("3 of 6")

    tab.go_to("08:00:05")
    assert cells(page, '#flavors tr[data-key="l4"]')[2:] == ["0", "2", "1", "0"]
    expect(fact(page, "Topology levels")).to_have_text("none")
    expect(page.locator("#queues")).not_to_contain_text("Past share")


def test_a_shared_gpu_has_a_slice_for_each_job_which_leads_to_it(mixed, open_tab):
    page = open_tab(mixed, "#view=nodes&q=shared&node=small").page
    expect(page.locator("#node .gpus li")).to_have_text(["GPU 075%", "GPU 1bad"])
    assert [slice.get_attribute("title") for slice in page.locator(".gpus a").all()] == ["half: 50%", f"{MARKUP}: 25%"]

    canvas, tip = page.locator("canvas"), page.locator("#tip")
    width = canvas.bounding_box()["width"]
    gpu = (width / ((width + 8) // 134) - 36) / 2  # The only card is as wide as if its line were full.

    def at(part):
        return {"x": 14 + part * gpu, "y": 80}

    canvas.hover(position=at(0.25))
    expect(tip).to_contain_text("half50% of GPU 0 · running")
    expect(tip).to_contain_text(f"Shared with {MARKUP}")
    expect(tip).to_contain_text(f"rack {MARKUP}")
    assert page.locator(".columns :is(img, b), #tip :is(img, b)").count() == 0
    canvas.hover(position=at(0.87))
    expect(tip).to_contain_text("25% of GPU 0 is free0.75 of 1 GPU in use1 bad GPU: 1")
    canvas.click(position=at(0.62))
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.get_by_role("region", name="Tasks")).to_contain_text("0 (25%)")


def test_a_job_leads_to_the_nodes_of_its_domain_and_of_its_flavor(mixed, open_tab):
    page = open_tab(mixed, "#view=job&job=pair").page
    expect(fact(page, "Topology")).to_have_text("one rack, required")
    fact(page, "Domain").get_by_role("link").click()
    expect(page.locator("#node-count")).to_have_text("2 of 6")
    page.go_back()
    fact(page, "Flavor").get_by_role("link", name="a100").click()
    expect(page.locator("#node-count")).to_have_text("3 of 6")


def test_the_keys_follow_the_map_through_its_domains(mixed, open_tab):
    page = open_tab(mixed, "#view=nodes").page
    # The lines are: the two racks of east; those of west, r2 before r10; the node without labels.
    keys = ["Home", "ArrowRight", "ArrowDown", "ArrowRight", "ArrowDown", "ArrowUp", "PageUp"]
    for key, name in zip(keys, ["small", "h1", "a1", "a2", "bare", "a3", "small"], strict=True):
        page.locator("#map").press(key)
        expect(page.locator("#tip strong")).to_contain_text(name)


@pytest.mark.parametrize(
    ("path", "q", "expected"),
    [
        ("nodes", "bad", ["small"]),
        ("nodes", "flavor:A100", ["a3", "a1", "a2"]),
        ("nodes", "flavor:a10", []),
        ("jobs", "flavor:h100", ["next", "single"]),
        ("jobs", "flavor:a100", ["pair"]),
    ],
)
def test_a_search_finds_flavors_and_bad_gpus(mixed, path, q, expected):
    found = mixed.http().get(f"/v1/dashboard/{path}", params={"q": q}).json()[path]
    assert [row["job"] if path == "jobs" else row[0] for row in found] == expected


def test_decisions_have_what_a_task_needs_but_not_its_environment(mixed):
    response = mixed.http().get("/v1/dashboard/decisions")
    assert {"main": {"resources": {"gpu": 0.5}}} in [one.get("groups") for one in response.json()["decisions"]]
    assert SECRET not in response.text
