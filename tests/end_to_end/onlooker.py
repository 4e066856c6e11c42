"""A program that knows only the contract: confluent-kafka, plain JSON, and none of our packages."""

import json
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from tests.waiting import wait_until

TOPICS = {"job": "jobs", "node": "nodes", "queue": "quotas", "policy": "quotas"}


class Onlooker:
    def __init__(self, address, cluster):
        settings = {"bootstrap.servers": address.removeprefix("kafka://"), "log_level": 0}
        self._cluster = cluster
        self._producer = Producer(settings | {"enable.idempotence": True})
        reading = {"group.id": cluster, "isolation.level": "read_committed", "enable.auto.commit": False}
        self._consumer = Consumer(settings | reading | {"fetch.wait.max.ms": 50})
        topics = f"{cluster}.decisions", f"{cluster}.nodes"
        self._consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING) for topic in topics])
        self._decisions, self._starts, self._ends = [], [], {}

    def close(self):
        self._consumer.close()

    def send(self, type, **fields):
        """Returns the answer."""
        event = {"type": type, "id": str(uuid.uuid4()), **fields}
        self._producer.produce(f"{self._cluster}.{TOPICS[type.partition('.')[0]]}", json.dumps(event))
        assert self._producer.flush(30) == 0
        answers = wait_until(
            lambda: [each for each in self.read() if each.get("id") == event["id"]], f"{type}'s answer"
        )
        return answers[0]

    def catch_up(self):
        """Read the rest of every step that has been answered. This event's answer comes in a later one."""
        self.send("policy.set")

    def read(self):
        """All decisions so far."""
        while (message := self._consumer.poll(0)) is not None:
            assert message.error() is None, message.error()
            record, (_, written) = json.loads(message.value()), message.timestamp()
            if message.topic().endswith(".decisions"):
                self._decisions.append(record)
                assert record["seq"] == len(self._decisions)
                self._starts += [(task, written) for task in record.get("start", ())]
            elif record["type"] == "tasks.ended":
                self._ends = dict.fromkeys(record["tasks"], written) | self._ends
        return self._decisions

    def gpus_given_twice(self):
        """Those given to a task before the end of their last holder was reported. Call it when no task runs.

        The records' timestamps order the two topics, since all their writers share this machine's clock.
        """
        wait_until(lambda: self.read() and all(task["id"] in self._ends for task, _ in self._starts), "all reports")
        free_from, twice = {}, []
        for task, started in self._starts:
            for gpu in ((task["node"], index) for index in task.get("devices", ())):
                twice += [gpu] if started < free_from.get(gpu, 0) else []
                free_from[gpu] = self._ends[task["id"]]
        return twice
