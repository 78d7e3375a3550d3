"""Logs when trouble starts and when it ends, and not the retries between."""

from typing import Any

from resolver.cache.informer import Informer
from resolver.kube.errors import CredentialsFailed, Expired, Forbidden, Unauthorized, Unreachable
from resolver.logger import log

_REFUSALS_OF_A_RESTART = 3


class OutageLog:
    """Trouble with the API server hits every informer at once, and is logged once for them all.

    A missing right, or an error that the server gives for one kind, is logged for that kind.
    """

    def __init__(self) -> None:
        self._in_outage: set[Informer] = set()
        self._troubled: dict[Informer, bool] = {}
        """Whether the trouble that was logged for the kind is a missing right."""

    def update(self, informer: Informer) -> None:
        error = informer.error
        if error is None:
            if self._troubled.pop(informer, None) is not None:
                log.info("watching again", **_fields(informer))
            self._leave_outage(informer)
            return

        log.debug("list or watch failed", **_fields(informer), error=str(error))
        forbidden = isinstance(error, Forbidden)
        if isinstance(error, Unreachable | Unauthorized | CredentialsFailed):
            if not self._in_outage:
                log.warning("API server unavailable; retrying", error=str(error))
            self._in_outage.add(informer)
        elif self._is_own_trouble(informer):
            if self._troubled.get(informer) != forbidden:
                log.warning("cannot watch a kind; retrying", **_fields(informer), error=str(error))
            self._troubled[informer] = forbidden
            self._leave_outage(informer)

    def _is_own_trouble(self, informer: Informer) -> bool:
        # A 410 is routine, and a restarting server fails in every way before it works.
        if informer in self._in_outage:
            return informer.refusals >= _REFUSALS_OF_A_RESTART
        return not isinstance(informer.error, Expired)

    def forget(self, informer: Informer) -> None:
        self._troubled.pop(informer, None)
        self._leave_outage(informer)

    def _leave_outage(self, informer: Informer) -> None:
        if informer in self._in_outage:
            self._in_outage.remove(informer)
            if not self._in_outage:
                log.info("API server available again")


def _fields(informer: Informer) -> dict[str, Any]:
    return {"kind": str(informer.resource.kind), "namespace": informer.scope or None}
