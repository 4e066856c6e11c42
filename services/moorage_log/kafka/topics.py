"""The settings that a cluster's topics need: creating topics with them, and refusing topics without."""

from collections.abc import Iterable
from typing import NamedTuple

from aiokafka import errors
from aiokafka.protocol.admin import AlterConfigsRequest, CreateTopicsRequest, DescribeConfigsRequest
from aiokafka.protocol.metadata import MetadataRequest

from moorage_log.interface import INPUT_RECORD_BYTES, Unsafe
from moorage_log.kafka.brokers import ANSWER_SECONDS, Brokers, raise_for
from moorage_schemas import limits
from moorage_schemas.topics import INPUTS, Topic

_TOPIC_RESOURCE = 2
_SET_ON_TOPIC = 1  # the source of a setting that is not inherited from the broker
_BROKER_DEFAULT = -1
_SIZE = "max.message.bytes"


class Need(NamedTuple):
    setting: str
    value: str
    otherwise: str

    def is_met_by(self, value: str) -> bool:
        return int(value) >= int(self.value) if self.setting == _SIZE else value == self.value


class _Setting(NamedTuple):
    value: str
    is_inherited: bool


def needs(topic: Topic) -> list[Need]:
    size = INPUT_RECORD_BYTES + 1024 if topic in INPUTS else limits.RECORD_BYTES
    of_all = [
        Need("cleanup.policy", "compact", "snapshots are thinned out by key, and never by age")
        if topic is Topic.SNAPSHOTS
        else Need("cleanup.policy", "delete", "compaction drops records"),
        Need("unclean.leader.election.enable", "false", "an unclean election drops committed records"),
        Need(_SIZE, str(size), "the largest records do not fit"),
    ]
    of_journal = [Need(setting, "-1", "retention cuts the journal") for setting in ("retention.ms", "retention.bytes")]
    return of_all + of_journal if topic is Topic.JOURNAL else of_all


class Topics:
    def __init__(self, brokers: Brokers, cluster: str) -> None:
        self._brokers = brokers
        self.names = {topic: f"{cluster}.{topic}" for topic in Topic}

    async def create_missing(self, topics: Iterable[Topic]) -> None:
        wanted = {self.names[topic]: topic for topic in topics}

        async def attempt() -> None:
            missing = wanted.keys() - await self._brokers.partition_counts(wanted)
            if missing:
                await self._create([wanted[name] for name in sorted(missing)])
                raise errors.UnknownTopicOrPartitionError  # Brokers learn of a new topic a little later: look again.

        await self._brokers.retrying(f"find or create {', '.join(wanted)}", attempt)

    async def prepare(self) -> None:
        """Nothing is created or changed if any topic is refused."""
        counts = await self._brokers.retrying(
            "list topics", lambda: self._brokers.partition_counts(self.names.values())
        )
        existing = [topic for topic, name in self.names.items() if name in counts]
        settings = await self._brokers.retrying("read the topics' settings", lambda: self._describe(existing))
        faults = []
        changes: dict[str, dict[str, str]] = {}
        for topic in existing:
            name, has = self.names[topic], settings[self.names[topic]]
            if counts[name] != 1:
                faults.append(
                    f"{name} has {counts[name]} partitions, which have no common order; "
                    "delete it and let the scheduler create it with one, or choose another --cluster"
                )
            for need in needs(topic):
                if need.setting not in has or need.is_met_by(has[need.setting].value):
                    continue
                # An outside client that came first had the broker create the topic, with defaults that nobody chose.
                # No such client has business with the journal, which may already have lost records.
                if has[need.setting].is_inherited and topic is not Topic.JOURNAL:
                    changes.setdefault(name, _own(has))[need.setting] = need.value
                else:
                    faults.append(
                        f"{name} has {need.setting}={has[need.setting].value}, and {need.otherwise}; "
                        f"set {need.setting}={need.value} on it"
                    )
        if faults:
            raise Unsafe(f"unsafe topics at {self._brokers.address}: " + ". ".join(faults))
        if changes:
            await self._brokers.retrying(f"change the settings of {', '.join(changes)}", lambda: self._alter(changes))
        await self.create_missing(Topic)

    async def lacks_replicas(self, topic: Topic) -> bool:
        name = self.names[topic]
        reply = await self._brokers.ask_any(MetadataRequest([name], allow_auto_topic_creation=False))
        for *_, partitions in reply.topics:
            for _code, _index, _leader, replicas, in_sync, *_ in partitions:
                if len(in_sync) < len(replicas):
                    least = (await self._describe([topic]))[name].get("min.insync.replicas")
                    return least is not None and len(in_sync) < int(least.value)
        return False

    async def _create(self, topics: list[Topic]) -> None:
        wanted: list[tuple[object, ...]] = [
            (self.names[topic], 1, _BROKER_DEFAULT, [], [(need.setting, need.value) for need in needs(topic)])
            for topic in topics
        ]
        reply = await self._brokers.ask_any(CreateTopicsRequest(wanted, int(ANSWER_SECONDS * 1000), False))
        for name, code, message in reply.topic_errors:
            if code != errors.TopicAlreadyExistsError.errno:
                raise_for(code, f"{name}: {message}")

    async def _describe(self, topics: list[Topic]) -> dict[str, dict[str, _Setting]]:
        request = DescribeConfigsRequest([(_TOPIC_RESOURCE, self.names[topic], None) for topic in topics])
        settings = {}
        for code, message, _, name, entries in (await self._brokers.ask_any(request)).resources:
            raise_for(code, f"{name}: {message}")
            settings[name] = {key: _Setting(value, source != _SET_ON_TOPIC) for key, value, _, source, *_ in entries}
        return settings

    async def _alter(self, changes: dict[str, dict[str, str]]) -> None:
        request = AlterConfigsRequest([(_TOPIC_RESOURCE, name, list(new.items())) for name, new in changes.items()])
        for code, message, _, name in (await self._brokers.ask_any(request)).resources:
            raise_for(code, f"{name} needs {changes[name]}: {message}")


def _own(settings: dict[str, _Setting]) -> dict[str, str]:
    """What has to be said again, because a change replaces all the settings of a topic."""
    return {key: setting.value for key, setting in settings.items() if not setting.is_inherited}
