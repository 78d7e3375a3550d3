"""Starting is mostly importing, which makes no garbage: the collector stays off until it ends."""

import gc


def begin() -> None:
    gc.disable()


def end() -> None:
    """What has been made lives for ever. Scanning it would only delay requests, and the exit."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
