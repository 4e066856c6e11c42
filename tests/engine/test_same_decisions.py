"""Tuning changes no decision. A change of the rules raises `RULES`, and only then may these digests change."""

from hashlib import sha256
from itertools import islice

import orjson

from moorage_engine import facts
from moorage_engine.decide import RULES
from moorage_journal.codec import encode
from tests.engine.options import with_options
from tests.simulating import simulate
from tools.bench.speed.busy import BusyCluster
from tools.bench.speed.driving import Driver

# By the rules' version: of the random histories, and of the busy cluster.
DIGESTS = {2: ("c0164298a12e0996", "f25d7963c7b6a97e")}


def test_random_histories_are_decided_as_before():
    journals = b"".join(record for seed in range(40) for record in simulate(with_options(seed)).journal)
    assert sha256(journals).hexdigest()[:16] == DIGESTS[RULES][0]


def test_a_cluster_with_many_queues_and_shapes_is_decided_as_before():
    cluster, digest = BusyCluster(150), sha256()
    driver = Driver(cluster.settings())
    for step in range(14):
        for fact in driver.feed(cluster.events(60) if step else islice(cluster.backlog(), 1000), 200):
            if isinstance(fact, facts.Decision):
                digest.update(decision := encode(fact, 0, 0))
                cluster.hear(orjson.loads(decision))
    cluster.check()
    assert digest.hexdigest()[:16] == DIGESTS[RULES][1]
