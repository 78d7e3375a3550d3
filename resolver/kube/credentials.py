"""Credentials that stay current: files are read again, and plugins run again as they expire."""

import asyncio
import math
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config.config_exception import ConfigException
from kubernetes_asyncio.config.kube_config import KubeConfigLoader

from resolver.kube.errors import ConfigError, CredentialsFailed
from resolver.kube.exec_plugin import run_plugin
from resolver.kube.kubeconfig import Context, load_context

_REREAD_INTERVAL = 60
_EXPIRY_MARGIN = 10
_SHORTEST_LIFE = 1
"""However often the server says 401, a plugin runs at most once in this many seconds."""


@dataclass(frozen=True, repr=False)
class Credential:
    configuration: Configuration
    authorization: str | None
    tls_material: tuple[bytes, ...]
    """When this changes, connections must be made anew."""
    expires_at: float


class Credentials:
    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        """Raises ConfigError. The files are only ever read."""
        self._kubeconfig = kubeconfig
        self.context = load_context(kubeconfig, context)
        self._loading: asyncio.Task[Credential] | None = None
        self._loaded_at = 0.0

    async def current(self, rejected: Credential | None = None) -> Credential:
        """The identity to send. Pass the one that got a 401 to have it replaced."""
        if self._loading is None or self._is_outdated(self._loading, rejected):
            self._loading = asyncio.create_task(self._load())
            self._loading.add_done_callback(self._note_loaded)
        # Shielded: a read with a short deadline must not abort a slow plugin for everyone.
        return await asyncio.shield(self._loading)

    def _note_loaded(self, loading: asyncio.Task[Credential]) -> None:
        self._loaded_at = time.time()
        if not loading.cancelled():
            loading.exception()  # Seen, even if every waiter has given up.

    def _is_outdated(self, loading: asyncio.Task[Credential], rejected: Credential | None) -> bool:
        now = time.time()
        if not loading.done() or now < self._loaded_at + _SHORTEST_LIFE:
            return False
        if loading.cancelled() or loading.exception():
            return True
        return loading.result() is rejected or now >= loading.result().expires_at

    async def _load(self) -> Credential:
        if not self.context.in_cluster:
            # Keep what was read before while the file is being replaced, or names another server.
            with suppress(ConfigError):
                reread = load_context(self._kubeconfig, self.context.name)
                if reread.cluster["server"] == self.context.cluster["server"]:
                    self.context = reread
        try:
            user, expires_at = await _current_user(self.context)
            return await _identity(self.context, user, expires_at)
        except (ConfigException, OSError) as error:
            raise CredentialsFailed(f"cannot load credentials: {error}") from None
        except Exception as error:  # The loader fails in many ways, some of which quote secrets.
            if isinstance(error, CredentialsFailed):
                raise
            raise CredentialsFailed(
                f"the credentials of context {self.context.name!r} are malformed "
                f"({type(error).__name__})"
            ) from None


async def _current_user(context: Context) -> tuple[dict[str, Any], float]:
    """The context's user with its token file or plugin turned into plain values."""
    user = dict(context.user)
    if "tokenFile" in user:
        user["token"] = await asyncio.to_thread(Path(user.pop("tokenFile")).read_text)
    if "exec" not in user:
        return user, time.time() + _REREAD_INTERVAL

    credential = await run_plugin(user.pop("exec"), context.cluster)
    if credential.token:
        user["token"] = credential.token
    if credential.client_certificate_data:
        user["client-certificate-data"] = b64encode(credential.client_certificate_data.encode())
        user["client-key-data"] = b64encode(credential.client_key_data.encode())
    expiry = credential.expiration_timestamp
    return user, expiry.timestamp() - _EXPIRY_MARGIN if expiry else math.inf


async def _identity(context: Context, user: dict[str, Any], expires_at: float) -> Credential:
    if "as" in user:
        raise CredentialsFailed("the kubeconfig's user impersonates another, which is unsupported")
    config = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": context.cluster}],
        "users": [{"name": "it", "user": user}],
    }
    configuration = Configuration()
    await KubeConfigLoader(config).load_and_set(configuration)
    # Each watch holds a connection, and every other request has a limit of its own.
    configuration.connection_pool_maxsize = 0
    # Python 3.13 alone refuses the CAs of older clusters, which every Go client accepts.
    configuration.disable_strict_ssl_verification = True
    configuration.trust_env = False
    if not configuration.proxy and not context.in_cluster:
        configuration.proxy = _proxy_from_environment(context.cluster["server"])

    authorization = " ".join(configuration.api_key.get("BearerToken", "").split())
    if not (authorization.isascii() and authorization.isprintable()):
        raise CredentialsFailed("the token holds characters that no token has")
    files = (configuration.ssl_ca_cert, configuration.cert_file, configuration.key_file)
    return Credential(configuration, authorization or None, _contents(files), expires_at)


def _contents(files: tuple[str | None, ...]) -> tuple[bytes, ...]:
    return tuple(Path(file).read_bytes() for file in files if file)


def _proxy_from_environment(server: str) -> str | None:
    url = urlsplit(server)
    host = url.hostname or ""
    with suppress(ValueError):
        if ip_address(host).is_loopback:
            return None
    return None if host == "localhost" or proxy_bypass(host) else getproxies().get(url.scheme)
