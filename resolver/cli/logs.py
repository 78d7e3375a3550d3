"""Logs go to standard error: JSON lines, or for a person at a terminal, plain ones."""

import logging
import sys

import structlog
from structlog.typing import Processor

from resolver.cli.options import LogFormat, LogLevel


def configure(level: LogLevel, log_format: LogFormat | None = None) -> None:
    on_terminal = sys.stderr.isatty()
    renderer: Processor = structlog.processors.JSONRenderer()
    if log_format == LogFormat.CONSOLE or (log_format is None and on_terminal):
        renderer = structlog.dev.ConsoleRenderer(
            colors=on_terminal,
            repr_native_str=True,  # Names from a cluster may hold escape sequences.
            exception_formatter=structlog.dev.plain_traceback,  # The others print local variables.
        )
    processors: list[Processor] = [
        structlog.stdlib.ExtraAdder(),
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        structlog.processors.format_exc_info,
    ]
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=processors)
    )
    # Below warning, some libraries would log credentials.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("resolver").setLevel(level.value.upper())
    logging.captureWarnings(True)
