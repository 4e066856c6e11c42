"""What an operator or another program does to a broker, through confluent-kafka and none of our code."""

from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

from tests.waiting import wait_until


class Outsider:
    def __init__(self, address):
        self.settings = {"bootstrap.servers": address.removeprefix("kafka://"), "log_level": 0}
        self.admin = AdminClient(self.settings)

    def topics(self, cluster):
        return {name for name in self.admin.list_topics(timeout=30).topics if name.startswith(f"{cluster}.")}

    def create(self, name, partitions=1, settings=None):
        self.admin.create_topics([NewTopic(name, partitions, config=settings or {})])[name].result(30)
        wait_until(lambda: name in self.admin.list_topics(timeout=30).topics, f"{name} to exist")

    def delete(self, name):
        self.admin.delete_topics([name])[name].result(30)
        wait_until(lambda: name not in self.admin.list_topics(timeout=30).topics, f"{name} to go")

    def cut(self, name, offset):
        """As retention does."""
        (done,) = self.admin.delete_records([TopicPartition(name, 0, offset)]).values()
        done.result(30)

    def settings_of(self, name):
        (described,) = self.admin.describe_configs([ConfigResource("topic", name)]).values()
        return {key: entry.value for key, entry in described.result(30).items()}

    def produce(self, name, values, **settings):
        failures = []
        producer = Producer(self.settings | settings)
        for value in values:
            producer.produce(name, value, on_delivery=lambda error, _: error and failures.append(error))
        assert producer.flush(30) == 0
        assert not failures

    def begin(self, name, values, transactional_id):
        """A transaction that is left open."""
        producer = Producer(self.settings | {"transactional.id": transactional_id})
        producer.init_transactions(30)
        producer.begin_transaction()
        for value in values:
            producer.produce(name, value)
        assert producer.flush(30) == 0
        return producer
