"""The files of `deploy/` and the manual, against real services and the real Prometheus."""

import json
import re
import subprocess

import httpx
import pytest
from ruamel.yaml import YAML

from tests.gateway.serving import start_gateway
from tests.metrics.scraping import Scrape, await_value, url_of
from tests.running import DEADLINE, ROOT, Background, Site
from tests.waiting import wait_until

FOLDER = ROOT / "deploy" / "prometheus"
DASHBOARD = json.loads((ROOT / "deploy" / "grafana" / "moorage.json").read_text())
RULES = [rule for group in YAML().load(FOLDER / "alerts.yml")["groups"] for rule in group["rules"]]
QUERIES = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
NAME = r"moorage_(?:build|scheduler|executor|gateway|cluster|queue|demand)_\w+"


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    """By the names of their scrape jobs. One job runs, and one waits for a node."""
    folder = tmp_path_factory.mktemp("deployed")
    with Site(folder, str(folder / "log.sqlite"), "moorage") as site:
        scheduler = site.start("scheduler", "--metrics-port", 0)
        gateway = start_gateway(site, "--metrics-port", 0)
        executor = site.executor("n1", "--resources", "gpu=2", "--metrics-port", 0)
        quota, limit = {"gpu": 2, "gpu@l4": 1}, {"gpu": 8, "gpu@l4": 1}
        site.client.send({"type": "queue.set", "queue": "team", "quota": quota, "limit": limit})
        site.client.send({"type": "node.set", "node": "small", "resources": {"gpu": 1}, "flavor": "l4"})
        site.client.send({"type": "policy.set", "usage_half_life": "1h"})
        for name in ("runs", "waits"):
            site.client.submit(["sleep", "600"], name=name, queue="team", resources={"gpu": 2})
        site.await_decision("runs", "running")
        urls = {"scheduler": url_of(scheduler), "executor": url_of(executor), "gateway": f"{gateway.url}/metrics"}
        await_value(urls["gateway"], 1, "moorage_demand_nodes")
        await_value(urls["gateway"], 1, "moorage_queue_jobs", state="running")
        await_value(urls["scheduler"], 0, "moorage_scheduler_unread_inputs")
        yield gateway, {f"moorage-{name}": url for name, url in urls.items()}


def promtool(*arguments, input=None):
    done = subprocess.run(["promtool", *arguments], input=input, capture_output=True, text=True, timeout=DEADLINE)
    assert done.returncode == 0, done.stdout + done.stderr


def test_what_is_named_anywhere_is_exported_and_the_manual_names_it_all(services):
    scrapes = [Scrape(url) for url in services[1].values()]
    series = {sample.name for scrape in scrapes for sample in scrape.samples if sample.name.startswith("moorage_")}
    metrics = {re.sub(r"_(bucket|count|sum)$", "", name) for name in series}
    assert set(re.findall(NAME, (ROOT / "docs" / "metrics.md").read_text())) == metrics
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *FOLDER.iterdir()):
        assert set(re.findall(NAME, path.read_text())) <= series | metrics, path
    assert set(re.findall(NAME, json.dumps(DASHBOARD))) <= series


def test_the_gateway_labels_requests_by_route_and_has_the_cluster_on_both_ports(services):
    gateway, urls = services
    http = gateway.http()
    assert http.get("/v1/jobs/secret").status_code == http.get("/secret").status_code == 404
    assert http.request("PURGE", "/v1/nodes").status_code == 405
    for url in (urls["moorage-gateway"], url_of(gateway.background)):
        scrape = Scrape(url)
        assert scrape("moorage_gateway_requests_total", route="/v1/jobs/{job}", method="GET", status="404") == 1
        assert scrape("moorage_gateway_requests_total", route="other", status="404") == 1
        assert scrape("moorage_gateway_requests_total", method="other") == 1
        assert scrape("moorage_queue_usage", queue="team", resource="gpu") == 2
        assert "secret" not in scrape.text


@pytest.mark.usefixtures("prometheus_installed")
def test_promtool_accepts_the_configuration_and_what_is_served(services):
    promtool("check", "config", FOLDER / "prometheus.yml")
    for url in services[1].values():
        promtool("check", "metrics", input=Scrape(url).text)


@pytest.mark.usefixtures("prometheus_installed")
def test_each_alert_is_quiet_and_then_fires_in_its_unit_test():
    promtool("test", "rules", FOLDER / "alerts.test.yml")
    cases = [case for test in YAML().load(FOLDER / "alerts.test.yml")["tests"] for case in test["alert_rule_test"]]
    tested = {(case["alertname"], "exp_alerts" in case) for case in cases}
    assert tested == {(rule["alert"], fires) for rule in RULES for fires in (False, True)}


@pytest.fixture
def prometheus(prometheus_installed, services, tmp_path):
    """The function that asks a server which has the deployed configuration, but for its ports and its pace."""
    configuration = YAML(typ="safe").load(FOLDER / "prometheus.yml")
    configuration["global"] = {"scrape_interval": "500ms"}
    configuration["rule_files"] = [str(FOLDER / "alerts.yml")]
    for job in configuration["scrape_configs"]:
        job["static_configs"][0]["targets"] = [httpx.URL(services[1][job["job_name"]]).netloc.decode()]
    (tmp_path / "prometheus.yml").write_text(json.dumps(configuration))
    flags = "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"
    server = Background(["prometheus", *flags], None, tmp_path)
    try:
        address = re.search(r'Listening on"? .*?(127\.0\.0\.1:\d+)', server.expect("ready to receive").stderr)[1]
        with httpx.Client(base_url=f"http://{address}", timeout=DEADLINE, trust_env=False) as http:
            yield lambda query: http.get("/api/v1/query", params={"query": query}).json()["data"]["result"]
    finally:
        server.stop()


def test_every_query_of_the_dashboard_and_every_selector_of_the_rules_finds_series(prometheus):
    selectors = {found for rule in RULES for found in re.findall(rf"(?:{NAME}|up)(?:\{{.*?\}})?", rule["expr"])}
    selectors.remove('moorage_gateway_requests_total{status=~"5.."}')  # Nothing has failed.
    for query in [*QUERIES, *selectors]:
        query = query.replace("$cluster", "moorage").replace("$resource", "gpu").replace("$__rate_interval", "1m")
        wait_until(lambda query=query: prometheus(query), f"series for {query}", DEADLINE)
    assert [rule["alert"] for rule in RULES if prometheus(rule["expr"])] == []
