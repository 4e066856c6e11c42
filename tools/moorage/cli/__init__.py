"""The `moorage` command.

`moorage --help` loads every command module, so they import what is slow to load (asyncio, pydantic, Rich, structlog,
the services) inside their functions.
"""

import sys
from typing import NoReturn


def main() -> NoReturn:
    try:
        from moorage.cli.app import app
        from moorage.cli.errors import run_to_status
    except KeyboardInterrupt:
        sys.exit(130)
    sys.exit(run_to_status(app, sys.argv[1:]))
