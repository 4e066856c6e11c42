"""A service's log on standard error: readable on a terminal, and one JSON object a line elsewhere."""

import logging
import os
import sys

import structlog
from structlog.typing import Processor


def set_up_logging() -> None:
    terminal = sys.stderr.isatty()
    shared: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="%H:%M:%S" if terminal else "iso", utc=not terminal),
    ]
    rendering: list[Processor]
    if terminal:
        colours = not os.environ.get("NO_COLOR")
        traceback = structlog.dev.plain_traceback  # Rich's would show local variables, which hold jobs' environments.
        rendering = [structlog.dev.ConsoleRenderer(colors=colours, sort_keys=False, exception_formatter=traceback)]
    else:
        shared.append(structlog.stdlib.add_logger_name)
        rendering = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer(default=str)]

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared,
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *rendering],
        )
    )
    # Below warnings, the libraries tell only of their own routine.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=_own_logger,
        cache_logger_on_first_use=True,
    )


def _own_logger(name: str = "moorage", *_: object) -> logging.Logger:
    logger = logging.getLogger(name)
    logger.setLevel(logging.INFO)
    return logger
