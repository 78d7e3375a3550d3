"""The harness's one error."""


class InvalidRun(Exception):
    """A program failed or answered wrongly, so its speed means nothing."""
