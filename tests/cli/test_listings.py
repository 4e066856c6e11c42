"""Flavors, devices and domains in `jobs`, `nodes` and `queues`."""

import pytest

from moorage.cli import listings
from moorage_gateway import models
from moorage_views.listings import list_jobs, list_nodes, list_queues
from tests.dashboard.mixed_story import EVENTS
from tests.dashboard.story import START
from tests.forecast.scenes import Scene
from tests.simulating import job, node

LISTS = {"jobs": lambda view: list_jobs(view, finished_too=True), "nodes": list_nodes, "queues": list_queues}


def rows_of(listing, events=EVENTS):
    return {row[listing[:-1]]: row for row in Scene(events, START + 300).ask(LISTS[listing])}


def some_of(row, *keys):
    return [row[key] for key in keys]


@pytest.fixture
def table_of(monkeypatch, capsys):
    def table_of(listing, events=EVENTS):
        monkeypatch.setattr(listings, "ask", lambda *_, **__: list(rows_of(listing, events).values()))
        getattr(listings, listing)()
        headings, *lines = (line.split() for line in capsys.readouterr().out.splitlines())
        return {line[0]: dict(zip(headings, line, strict=True)) for line in lines}

    return table_of


@pytest.mark.parametrize(("listing", "model"), [("jobs", models.Job), ("nodes", models.Node), ("queues", models.Queue)])
def test_the_gateways_models_have_every_key(listing, model):
    for row in rows_of(listing).values():
        assert model.model_validate(row).model_extra == {}


def test_a_node_has_the_use_of_each_device_and_its_size_without_the_bad_ones(table_of):
    small = rows_of("nodes")["small"]
    assert some_of(small, "resources", "usable", "used") == [{"gpu": 2}, {"gpu": 1}, {"gpu": 0.75}]
    assert some_of(small, "flavor", "devices", "bad_devices") == ["l4", [0.75, 0], [1]]
    assert rows_of("nodes")["bare"]["domain"] == {"block": None, "rack": None}
    line = table_of("nodes")["small"]
    assert some_of(line, "USED/SIZE", "FLAVOR", "BAD_GPUS", "PARTLY_USED_GPUS") == ["gpu=0.75/1", "l4", "1", "0=0.75"]


def test_a_task_shows_on_a_device_that_has_gone_bad_or_is_gone():
    events = [node("n", gpu=3), job("j", gpu=3), node("n", 10, gpu=2) | {"bad_devices": [0, 7]}]
    assert some_of(rows_of("nodes", events)["n"], "devices", "bad_devices", "usable") == [[1, 1, 1], [0], {"gpu": 1}]


def test_a_job_has_the_flavor_and_the_domain_that_it_asked_for_and_got(table_of):
    rows, keys = rows_of("jobs"), ("flavors_asked", "flavors", "topology", "domain")
    a100 = [{"main": ["a100"]}, {"main": "a100"}]
    assert some_of(rows["pair"], *keys) == [*a100, {"required": "rack"}, {"block": "west", "rack": "r10"}]
    h100 = [{"main": ["h100", "a100"]}, {"main": "h100"}]
    assert some_of(rows["single"], *keys) == [*h100, {"preferred": "block"}, {"block": "east"}]
    assert some_of(rows["next"], *keys) == [{"main": ["h100"]}, {}, None, None]
    table = table_of("jobs")
    assert some_of(table["pair"], "FLAVOR", "TOPOLOGY", "DOMAIN") == ["a100", "required:rack", "west/r10"]
    assert table["half"]["GPU/TASK"] == "0.5"


def test_a_job_that_missed_its_preferred_level_says_how_many_domains_it_is_in(table_of):
    nodes = [node("n1", gpu=1, labels={"rack": "r1"}), node("n2", gpu=1), node("n3", gpu=1)]
    events = [*nodes, job("j", gpu=1, count=3, topology={"preferred": "rack"})]
    assert some_of(rows_of("jobs", events)["j"], "domain", "domain_count") == [None, 3]
    assert table_of("jobs", events)["j"]["DOMAIN"] == "(3)"


def test_a_queue_has_its_figures_on_a_flavor_its_shares_and_its_backfill_order(table_of):
    line = table_of("queues")["lab"]
    assert some_of(line, "USAGE", "BACKFILL_ORDER", "SHARE") == ["gpu=12,gpu@a100=8", "shortest", "0.250"]
    assert float(line["PAST_SHARE"]) == pytest.approx(0.25 * (1 - 2 ** (-280 / 3600)), abs=0.001)


@pytest.mark.parametrize(("listing", "last"), [("jobs", "OUTCOME"), ("nodes", "TAINTS"), ("queues", "LIMIT")])
def test_a_cluster_without_any_of_this_has_no_further_column(table_of, listing, last):
    (line,) = table_of(listing, [node("n", cpu=1), job("j", cpu=1)]).values()
    assert list(line)[-1] == last
