"""The `moorage` command.

`moorage --help` loads every command module, so they import what is slow to load (asyncio, pydantic, Rich, structlog,
the services) inside their functions.
"""

import gc
import sys
from typing import NoReturn


def main() -> NoReturn:
    # A cluster's state is millions of long-lived objects, which the collector would otherwise walk again and again.
    gc.set_threshold(50_000, 20, 2)
    try:
        from moorage.cli.app import app
        from moorage.cli.errors import run_to_status
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(run_to_status(app, sys.argv[1:]))
