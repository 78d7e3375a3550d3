"""The one logger. It writes to the standard `resolver` logger, which the host program sets up."""

import logging

import structlog

# Spelled out in full, so that a host's global structlog configuration plays no part.
log = structlog.stdlib.BoundLogger(
    logging.getLogger("resolver"),
    processors=[structlog.stdlib.filter_by_level, structlog.stdlib.render_to_log_kwargs],
    context={},
)
