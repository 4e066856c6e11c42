"""Everything that a topic holds now."""

import asyncio


async def read_all(log, topic, offset=0):
    end = await log.end(topic)
    reader = await log.reader(topic, offset)
    records = []
    try:
        async with asyncio.timeout(30):
            while reader.position < end:
                records += await reader.read(1)
    finally:
        await reader.close()
    return records


async def values(log, topic, offset=0):
    return [record.value for record in await read_all(log, topic, offset)]
