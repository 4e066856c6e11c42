"""A gang whose tasks find their leader and add up their ranks, with nothing but sockets.

moorage submit --count 4 --wait -- python examples/gang.py
"""

import os
import socket
import time

RANK = int(os.environ["RANK"])
SIZE = int(os.environ["WORLD_SIZE"])
LEADER = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
PATIENCE_SECONDS = 60


def lead() -> int:
    with socket.create_server(LEADER) as server:
        peers = [server.accept()[0] for _ in range(SIZE - 1)]
    total = sum(int(peer.makefile().readline()) for peer in peers)
    for peer in peers:
        with peer:
            peer.sendall(b"%d\n" % total)
    return total


def follow() -> int:
    with connect() as leader:
        leader.sendall(b"%d\n" % RANK)
        return int(leader.makefile().readline())


def connect() -> socket.socket:
    """The tasks start together, so the leader may not be listening yet."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return socket.create_connection(LEADER)
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


if __name__ == "__main__":
    socket.setdefaulttimeout(PATIENCE_SECONDS)
    print(f"rank {RANK} of {SIZE}: the sum of all ranks is {lead() if RANK == 0 else follow()}")
