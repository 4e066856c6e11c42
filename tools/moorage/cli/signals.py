"""How a service begins, and the signals that end it."""

import asyncio
import signal

from moorage.cli.service_logs import set_up_logging


class Signals:
    """The first asks for an orderly end, and the second for a quick one."""

    def __init__(self) -> None:
        self.stop = asyncio.Event()
        self.hurry = asyncio.Event()
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._count)
        loop.add_signal_handler(signal.SIGTERM, self._count)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            loop.add_signal_handler(signal.SIGHUP, self.stop.set)

    def _count(self) -> None:
        (self.hurry if self.stop.is_set() else self.stop).set()


def begin_service() -> Signals:
    set_up_logging()
    return Signals()
