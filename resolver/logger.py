"""The one logger. It writes to the standard `resolver` logger, which the host program sets up."""

import logging
from collections.abc import MutableMapping
from typing import Any


class _WithFields(logging.LoggerAdapter[logging.Logger]):
    """Keywords become a record's fields. Only `serve` loads structlog, to render them."""

    def process(self, msg: str, kwargs: MutableMapping[str, Any]) -> tuple[str, dict[str, Any]]:
        return msg, {"exc_info": kwargs.pop("exc_info", None), "extra": kwargs}


log = _WithFields(logging.getLogger("resolver"))
