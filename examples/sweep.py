"""Submit a job for each learning rate, and report each as it finishes. It needs a cluster, such as `moorage up`."""

import asyncio

from moorage import AsyncClient

TRAINING = 'echo "training at $RATE"; [ "$RATE" != 1.0 ]'  # The highest rate diverges.


async def try_rate(client: AsyncClient, rate: float) -> None:
    job = await client.submit(TRAINING, env={"RATE": str(rate)}, resources={"cpu": 1}, time_limit="1m")
    finish = await client.wait(job)
    print(f"rate {rate}: {finish.outcome}; see `moorage logs {job.job}`")


async def main() -> None:
    async with AsyncClient() as client:
        await asyncio.gather(*(try_rate(client, rate) for rate in (0.001, 0.01, 0.1, 1.0)))


if __name__ == "__main__":
    asyncio.run(main())
