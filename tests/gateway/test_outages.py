"""A gateway on Kafka, whose broker dies and returns."""

import json

from tests.gateway.serving import events_in, start_gateway
from tests.gateway.test_writes import answered, job, refusal
from tests.running import Site


def test_it_is_not_ready_during_an_outage_and_goes_on_afterwards_with_its_streams(local_kafka, tmp_path, cluster):
    kafka = "--dir", tmp_path / "kafka"
    address = local_kafka("start", *kafka, "--port", 0).stdout.strip()
    try:
        with Site(tmp_path, address, cluster) as site:
            scheduler = site.scheduler().expect("leading")
            gateway = start_gateway(site).await_readiness()
            alice = gateway.http("alice")
            answered(alice.post("/v1/jobs", json=job("a")))
            with alice.stream("GET", "/v1/decisions?from=1") as stream:
                events = events_in(stream)
                assert next(events)["data"]["job"] == "a"
                scheduler.stop()
                local_kafka("kill", *kafka)

                gateway.await_readiness(503)
                assert address.removeprefix("kafka://") not in alice.get("/readyz").text
                assert alice.get("/healthz").is_success
                assert refusal(alice.get("/v1/jobs")) == (503, "log_unavailable")
                assert refusal(alice.post("/v1/jobs", json=job("b"))) == (503, "log_unavailable")

                assert local_kafka("start", *kafka, "--port", address.rpartition(":")[2]).returncode == 0
                site.scheduler().expect("leading")
                gateway.await_readiness()
                assert [row["job"] for row in alice.get("/v1/jobs").json()] == ["a"]
                assert alice.delete("/v1/jobs/a").is_success
                assert [(event["id"], event["data"]["type"]) for event in (next(events), next(events))] == [
                    ("2", "accept"),
                    ("3", "finish"),
                ]
            assert gateway.background.stop() == 0
            said = [json.loads(line)["event"] for line in gateway.background.stderr.splitlines()]
            assert [each for each in said if each.startswith("gateway")][:2] == ["gateway ready", "gateway not ready"]
    finally:
        local_kafka("kill", *kafka)
