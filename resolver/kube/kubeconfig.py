"""Which cluster to talk to, and as whom: kubeconfig files or a pod's service account.

The files are merged here, not by kubernetes_asyncio, whose merge lets the last current-context
win, and whose errors quote whole user entries, tokens included.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from resolver.kube.errors import ConfigError

_SERVICE_ACCOUNT_DIR = "/var/run/secrets/kubernetes.io/serviceaccount"
_PATH_FIELDS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")

_Entries = dict[str, dict[str, Any]]


@dataclass(frozen=True, repr=False)  # No repr: `user` holds secrets.
class Context:
    """One kubeconfig context, with every path in it absolute."""

    name: str
    cluster: dict[str, Any]
    user: dict[str, Any]
    namespace: str
    in_cluster: bool = False


def load_context(kubeconfig: str | None = None, name: str | None = None) -> Context:
    """Look where kubectl does: the flag, KUBECONFIG, ~/.kube/config, then the service account."""
    if kubeconfig:
        return _merged_context([Path(kubeconfig).expanduser()], name)
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [Path(each).expanduser() for each in listed.split(os.pathsep) if each]
    if present := [path for path in paths if os.access(path, os.F_OK)]:
        return _merged_context(present, name)
    if os.environ.get("KUBERNETES_SERVICE_HOST") and not name:
        return _service_account_context()
    raise ConfigError(
        f"no kubeconfig at {listed}, and not running in a pod; pass --kubeconfig, "
        "or --snapshot to read a dump"
    )


def _service_account_context() -> Context:
    directory = Path(os.environ.get("KUBE_RESOLVER_SERVICE_ACCOUNT_DIR", _SERVICE_ACCOUNT_DIR))
    if not (directory / "token").is_file():
        raise ConfigError(
            f"no kubeconfig, and no service-account token in {directory}; "
            "set automountServiceAccountToken: true"
        )
    host = os.environ["KUBERNETES_SERVICE_HOST"]
    port = os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    namespace = directory / "namespace"
    return Context(
        "in-cluster",
        cluster={
            "server": f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
            "certificate-authority": str(directory / "ca.crt"),
        },
        user={"tokenFile": str(directory / "token")},
        namespace=namespace.read_text().strip() if namespace.is_file() else "default",
        in_cluster=True,
    )


def _merged_context(paths: list[Path], name: str | None) -> Context:
    """As in kubectl, the first file to set a value or to define a name wins."""
    sections: dict[str, _Entries] = {"context": {}, "cluster": {}, "user": {}}
    for path in paths:
        config = _read(path)
        name = name or str(config.get("current-context") or "")
        for section, entries in sections.items():
            sections[section] = _entries(config, section, path) | entries

    where = "kubeconfig " + os.pathsep.join(map(str, paths))
    known = ", ".join(sorted(sections["context"])) or "none"
    if not name:
        raise ConfigError(f"{where} has no current-context; pass --context (it has: {known})")
    context = sections["context"].get(name)
    if context is None:
        raise ConfigError(f"{where} has no context {name!r} (it has: {known})")
    cluster = sections["cluster"].get(str(context.get("cluster")), {})
    if not _is_url(cluster.get("server")):
        raise ConfigError(f"{where}: context {name!r} has no cluster with an http(s) server URL")
    user = sections["user"].get(str(context.get("user")), {})
    return Context(name, cluster, user, str(context.get("namespace") or "default"))


def _is_url(server: object) -> bool:
    try:
        parts = urlsplit(str(server))
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _read(path: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"cannot read kubeconfig {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}" if mark else ""
        raise ConfigError(f"kubeconfig {path} is not valid YAML{place}") from None
    if not isinstance(config, dict | None):
        raise ConfigError(f"{path} is not a kubeconfig")
    return config or {}


def _entries(config: dict[str, Any], section: str, path: Path) -> _Entries:
    try:
        return {
            str(entry["name"]): _anchored(entry.get(section) or {}, path.absolute().parent)
            for entry in config.get(f"{section}s") or []
        }
    except (AttributeError, KeyError, TypeError):
        raise ConfigError(
            f"kubeconfig {path}: {section}s must be a list of {{name, {section}}} entries"
        ) from None


def _anchored(entry: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Relative paths are relative to the file that holds them."""
    entry = {key: value for key, value in entry.items() if value not in (None, "")}
    for field in entry.keys() & _PATH_FIELDS:
        entry[field] = str(directory / entry[field])
    if "/" in (command := entry.get("exec", {}).get("command", "")):
        entry["exec"] = entry["exec"] | {"command": str(directory / command)}
    return entry
