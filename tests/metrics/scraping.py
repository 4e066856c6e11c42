"""Reading a real service's metrics, as Prometheus does."""

import re

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.running import DEADLINE
from tests.waiting import wait_until


def url_of(service):
    """Of one that was started with `--metrics-port 0`."""
    return re.search(r"http://[^\s\"']+/metrics", service.expect("serving metrics").stderr)[0]


class Scrape:
    def __init__(self, url):
        self.text = httpx.get(url, timeout=DEADLINE, trust_env=False).raise_for_status().text
        self.families = list(text_string_to_metric_families(self.text))
        self.samples = [sample for family in self.families for sample in family.samples]

    def __call__(self, name, **labels):
        """The sum of the samples with these labels, or None if there is none."""
        found = [each.value for each in self.samples if each.name == name and labels.items() <= each.labels.items()]
        return sum(found) if found else None


def await_value(url, value, name, **labels):
    """The first scrape in which the metric has this value."""

    def scrape():
        return (found := Scrape(url))(name, **labels) == value and found

    return wait_until(scrape, f"{name}{labels} to be {value}", DEADLINE)
