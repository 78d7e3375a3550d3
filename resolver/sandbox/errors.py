"""The ways in which a sandbox can fail."""


class SandboxUnavailable(Exception):
    """The programs cannot be had on this machine. The message is one line, with the remedy."""


class SandboxError(Exception):
    """A part of the control plane did not come up."""
