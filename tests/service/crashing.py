"""`moorage scheduler`, but it sends itself a signal at one point of the first step that takes a job.

usage: python crashing.py SIGNAL POINT [SESSION_SECONDS]
"""

import os
import signal
import sys

from moorage.cli import main
from moorage_log.sqlite import file
from moorage_scheduler import seat
from moorage_scheduler.leader import Leader
from moorage_scheduler.steps import Sequencer
from moorage_schemas.topics import Topic

name, point, *session = sys.argv[1:]
is_armed = has_fired = False


def reach(here):
    global has_fired
    if here == point and is_armed and not has_fired:
        has_fired = True
        os.kill(os.getpid(), signal.Signals[name])


def step(sequencer, records, *arguments, step=Sequencer.step):
    global is_armed
    is_armed = any(record.topic is Topic.JOBS for record in records)
    reach("read")
    outgoing = step(sequencer, records, *arguments)
    reach("decided")
    return outgoing


async def commit(leader, outgoing, commit=Leader._commit):
    await commit(leader, outgoing)
    reach("committed")


def watch_sqlite():
    async def write(connection, change, then=None, write=file.Connection.write):
        def changed(db):
            result = change(db)
            reach("written")
            return result

        def before_waking_readers():
            reach("committing")
            if then:
                then()

        return await write(connection, changed, before_waking_readers)

    file.Connection.write = write
    seat.SESSION_SECONDS = float(session[0]) if session else seat.SESSION_SECONDS


def watch_kafka():
    from aiokafka import AIOKafkaProducer as Producer
    from aiokafka.client import AIOKafkaClient as Client
    from aiokafka.protocol.transaction import EndTxnRequest

    from moorage_scheduler import faust_feed

    async def send_batch(producer, *arguments, send_batch=Producer.send_batch, **options):
        stored = await send_batch(producer, *arguments, **options)
        await stored
        reach("half written")  # the journal, without the decisions
        return stored

    async def send(client, node, request, *arguments, send=Client.send, **options):
        if not isinstance(request, EndTxnRequest):
            return await send(client, node, request, *arguments, **options)
        reach("written")
        reply = await send(client, node, request, *arguments, **options)
        reach("committing")  # The broker has agreed, and its markers may still be on their way.
        return reply

    Producer.send_batch, Client.send = send_batch, send
    faust_feed.SESSION_SECONDS = float(session[0]) if session else faust_feed.SESSION_SECONDS


Sequencer.step, Leader._commit = step, commit
(watch_kafka if os.environ["MOORAGE_LOG"].startswith("kafka:") else watch_sqlite)()
sys.argv[1:] = ["scheduler"]
main()
