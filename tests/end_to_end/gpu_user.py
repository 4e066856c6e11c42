"""A task that holds a lock on each of its GPUs, and is steered by files in its folder.

It writes JOB.TASK.json with its pid and the size that it last read. It succeeds once JOB.done exists.
After SIGTERM it writes JOB.stopping, and stays while JOB.linger exists.
"""

import fcntl
import json
import os
import signal
import time
from pathlib import Path

job, attempt, rank, task, node = (os.environ[f"MOORAGE_{name}"] for name in ("JOB", "ATTEMPT", "RANK", "TASK", "NODE"))
signals = []
signal.signal(signal.SIGTERM, lambda *_: signals.append(Path(f"{job}.stopping").touch()))

for gpu in filter(None, os.environ["CUDA_VISIBLE_DEVICES"].split(",")):
    try:
        fcntl.flock(os.open(f"{node}.gpu{gpu}", os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        Path(f"{job}.{node}.gpu{gpu}.overcommitted").touch()

known = None
while Path(f"{job}.linger").exists() if signals else not Path(f"{job}.done").exists():
    if (size := int(Path(os.environ["MOORAGE_SIZE_FILE"]).read_text())) != known:
        known = size
        state = {"pid": os.getpid(), "attempt": int(attempt), "rank": int(rank), "node": node, "size": size}
        Path(f".{task}").write_text(json.dumps(state))
        Path(f".{task}").replace(f"{job}.{task}.json")
    time.sleep(0.05)
