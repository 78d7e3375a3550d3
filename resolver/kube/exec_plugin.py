"""Runs a kubeconfig's credential plugin, as EKS, GKE and AKS use.

kubernetes_asyncio's runner cannot end a plugin that hangs, and forgets when a certificate expires.
"""

import asyncio
import os
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec

from resolver.kube.errors import CredentialsFailed

_TIMEOUT = 60


class _Variable(msgspec.Struct):
    name: str
    value: str = ""


class _Plugin(msgspec.Struct, rename="camel"):
    api_version: str
    command: str
    args: list[str] | None = None
    env: list[_Variable] | None = None
    provide_cluster_info: bool = False
    install_hint: str = ""


class ExecCredential(msgspec.Struct, rename="camel"):
    token: str = ""
    client_certificate_data: str = ""
    client_key_data: str = ""
    expiration_timestamp: datetime | None = None


class _Output(msgspec.Struct):
    status: ExecCredential


async def run_plugin(config: object, cluster: dict[str, Any]) -> ExecCredential:
    try:
        plugin = msgspec.convert(config, _Plugin)
    except msgspec.ValidationError as error:
        raise CredentialsFailed(f"the kubeconfig's exec entry is invalid: {error}") from None
    output = await _output_of(plugin, cluster)
    try:
        credential = msgspec.json.decode(output, type=_Output).status
    except (msgspec.DecodeError, UnicodeError):
        credential = ExecCredential()
    if not (credential.token or credential.client_certificate_data):
        raise CredentialsFailed(f"credential plugin {plugin.command} printed no ExecCredential")
    return credential


async def _output_of(plugin: _Plugin, cluster: dict[str, Any]) -> bytes:
    spec: dict[str, Any] = {"interactive": False}
    if plugin.provide_cluster_info:
        spec["cluster"] = cluster
    request = {"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec}
    variables = {variable.name: variable.value for variable in plugin.env or []}
    variables["KUBERNETES_EXEC_INFO"] = msgspec.json.encode(request).decode()
    name = f"credential plugin {plugin.command}"
    try:
        process = await asyncio.create_subprocess_exec(
            plugin.command,
            *plugin.args or [],
            env=os.environ | variables,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        hint = " ".join(plugin.install_hint.split())
        raise CredentialsFailed(f"cannot run {name}: {error.strerror}. {hint}".strip()) from None
    try:
        async with asyncio.timeout(_TIMEOUT):
            output, complaint = await process.communicate()
    except TimeoutError:
        raise CredentialsFailed(f"{name} gave no answer in {_TIMEOUT} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
    if process.returncode:
        last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise CredentialsFailed(f"{name} exited with {process.returncode}: {last_line}")
    return output
