"""What a user can tune."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    namespaces: tuple[str, ...] = ()
    """Empty for all."""
    watch: tuple[str, ...] = ()
    expect_owner: tuple[str, ...] = ()
    keep_deleted: float = 120
    max_kinds: int = 200
    live_read_rate: float = 50
    live_read_burst: int = 100
    patience: float = 5
    """Seconds that one request may spend waiting for live reads."""
