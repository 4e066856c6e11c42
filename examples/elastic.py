"""A task of an elastic job. It follows the job's size, and takes its part of a fixed batch, until it is stopped.

moorage submit --name elastic --elastic --count 4 --min-count 1 -- python examples/elastic.py
moorage resize elastic 2
moorage logs elastic
moorage cancel elastic
"""

import os
import signal
import sys
import time
from pathlib import Path

SIZE_FILE = Path(os.environ["MOORAGE_SIZE_FILE"])
BATCH = 240


def present_size() -> int:
    """The file is replaced on a resize, so it must be opened again each time."""
    return int(SIZE_FILE.read_text().split()[0])


def leave(*_: object) -> None:
    print("told to stop: this is the time to hand over its work")
    sys.exit()


def main() -> None:
    signal.signal(signal.SIGTERM, leave)
    size = None
    while True:
        if (now := present_size()) != size:
            size = now
            print(f"process {os.getpid()} is one of {size}, and takes {BATCH // size} samples a step", flush=True)
        time.sleep(0.05)  # A step of the work.


if __name__ == "__main__":
    main()
