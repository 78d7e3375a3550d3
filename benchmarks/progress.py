"""What the harness is doing, on standard error. No spinner: it would take CPU."""

import sys
import time

_STARTED = time.monotonic()


def announce(text: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _STARTED), 60)
    print(f"[{minutes:2}:{seconds:02}] {text}", file=sys.stderr, flush=True)
