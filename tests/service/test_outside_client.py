"""A public trace, sent and read by a client that knows only the contract. It imports none of our packages."""

import csv
import json
import time
from collections import Counter
from types import SimpleNamespace

from confluent_kafka import Consumer, Producer


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def amounts(row, gpus):
    return Counter(cpu=int(row["cpu_milli"]), memory=int(row["memory_mib"]), gpu=int(row[gpus]))


def resources(amount):
    return {"cpu": f"{amount['cpu']}m", "memory": f"{amount['memory']}Mi", "gpu": amount["gpu"]}


def test_the_pods_of_openb_are_all_admitted_and_no_node_is_overfilled(kafka_address, cluster, commands, test_data):
    nodes = {row["sn"]: amounts(row, "gpu") for row in rows(test_data / "openb" / "openb_node_list_all_node.csv")}
    trace = rows(test_data / "openb" / "openb_pod_list_default.csv")
    unshared = [row for row in trace if row["num_gpu"] == "0" or row["gpu_milli"] == "1000"]
    pods = {row["name"]: amounts(row, "num_gpu") for row in unshared[:2000]}
    assert (len(nodes), len(pods)) == (1523, 2000)

    # The client comes first, so the broker creates these topics with its defaults.
    settings = {"bootstrap.servers": kafka_address.removeprefix("kafka://"), "log_level": 0}
    producer = Producer(settings | {"enable.idempotence": True})
    for name, amount in nodes.items():
        event = {"type": "node.set", "node": name, "resources": resources(amount)}
        producer.produce(f"{cluster}.nodes", json.dumps(event))
    assert producer.flush(30) == 0
    log = SimpleNamespace(address=kafka_address, cluster=cluster)
    commands.start(log, "scheduler").wait_for("leading")
    for name, amount in pods.items():
        event = {"type": "job.submitted", "job": name, "resources": resources(amount)}
        producer.produce(f"{cluster}.jobs", json.dumps(event))
    assert producer.flush(30) == 0

    reading = {"group.id": cluster, "auto.offset.reset": "earliest", "isolation.level": "read_committed"}
    consumer = Consumer(settings | reading)
    consumer.subscribe([f"{cluster}.decisions"])
    decisions, admits, deadline = [], [], time.monotonic() + 90
    while len(admits) < len(pods):
        assert time.monotonic() < deadline, f"only {len(admits)} pods were admitted"
        if message := consumer.poll(1):
            decisions.append(decision := json.loads(message.value()))
            assert decision["type"] != "reject", decision
            assert message.key().decode() == decision["job"]
            admits += [decision] if decision["type"] == "admit" else []
    consumer.close()

    assert [decision["seq"] for decision in decisions] == list(range(1, len(decisions) + 1))
    assert sorted(admit["job"] for admit in admits) == sorted(pods)
    used, devices = {name: Counter() for name in nodes}, Counter()
    for admit in admits:
        (task,) = admit["start"]
        used[task["node"]] += pods[admit["job"]]
        assert len(task.get("devices", [])) == pods[admit["job"]]["gpu"]
        devices.update((task["node"], index) for index in task.get("devices", []))
    assert [name for name in nodes if not used[name] <= nodes[name]] == []
    assert all(times == 1 and 0 <= index < nodes[name]["gpu"] for (name, index), times in devices.items())
    assert commands.verify(log)["decisions"] == len(decisions)
