"""The API server's record of who asked for what."""

import json
from pathlib import Path
from typing import Any

_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [{"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata"}],
}


def enable(directory: Path) -> list[str]:
    """Write the policy, and return the API server's flags for it."""
    policy = directory / "audit-policy.json"
    policy.write_text(json.dumps(_POLICY))
    return [
        f"--audit-policy-file={policy}",
        f"--audit-log-path={directory / 'audit.log'}",
        "--audit-log-maxsize=10000",  # In MB. A rotation would lose events.
    ]


def read(directory: Path) -> list[dict[str, Any]]:
    """One event per request, in order of arrival, at the latest stage that it has reached."""
    *lines, _unfinished = (directory / "audit.log").read_bytes().split(b"\n")
    return list({event["auditID"]: event for event in map(json.loads, lines)}.values())
