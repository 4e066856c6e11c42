"""A short history: speech borrows vision's 4 GPUs, and loses them when vision needs them."""

from tests.simulating import event, job, node, queue, simulate

START = 1_800_000_000  # 2027-01-15 08:00:00 UTC
MARKUP = "<img/src=x/onerror=alert(1)><b>bold</b>"
SECRET = "s3cr3t-value"

_SPEECH = {"gpu": 4, "queue": "speech", "user": "u1"}
_LABELS = {"note": MARKUP, "seed": 1}
_RUN = {"run": {"stop_time": 20, "env": {"KEY": SECRET}}}

EVENTS = [
    node("gpu-1", START, gpu=8),
    node("gpu-10", START, gpu=4, labels={"note": MARKUP}),
    node("gpu-2", START, cpu=16),
    event("node.cordoned", START, node="gpu-10", reason=MARKUP),
    queue("lab", START, limit={"gpu": 10}),
    queue("speech", START, parent="lab", quota={"gpu": 4}),
    queue("vision", START, parent="lab", quota={"gpu": 4}),
    queue(f"q{MARKUP}", START),
    *(job(f"held-{n}", START, cpu=1, held=True, priority=n % 7, user="u10", labels={"seed": n}) for n in range(10, 70)),
    job(MARKUP, START + 5, cpu=4, queue=f"q{MARKUP}", user=MARKUP),
    job("speech-1", START + 10, **_SPEECH),
    job("speech-2", START + 60, labels=_LABELS, **_SPEECH) | _RUN,
    job("vision-1", START + 600, gpu=4, queue="vision", user="u2", duration=600),  # 08:10:00, and starts 20 s later
    event("job.cancelled", START + 1800, job="held-10"),  # 08:30:00
]


def write_journal(path, events=EVENTS):
    path.write_bytes(b"\n".join(simulate(events).journal) + b"\n")
    return path
