"""The scheduler's Kafka loop with no engine and no journal: it parses each input, and commits one decision for it."""

import asyncio
import os

import orjson

from moorage_log.address import open_log
from moorage_log.interface import Outgoing
from moorage_log.kafka.log import KafkaLog
from moorage_scheduler.faust_feed import FaustFeed
from moorage_schemas.topics import INPUTS, Topic


async def main() -> None:
    log = open_log(os.environ["MOORAGE_LOG"], os.environ["MOORAGE_CLUSTER"])
    assert isinstance(log, KafkaLog)
    feed = FaustFeed(log)
    await feed.join()
    writer = await log.writer()
    await feed.resume(dict.fromkeys(INPUTS, 0))
    print("leading", flush=True)
    while True:
        if records := (await feed.poll(1.0)).records:
            answers = ({"type": "accept", "id": orjson.loads(record.value).get("id")} for record in records)
            await writer.commit([Outgoing(Topic.DECISIONS, None, orjson.dumps(answer)) for answer in answers])


if __name__ == "__main__":
    asyncio.run(main())
