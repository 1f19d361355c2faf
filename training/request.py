"""What `retrain` was asked for."""

from dataclasses import dataclass

WINDOW_DAYS = 90


@dataclass(frozen=True)
class Request:
    full: bool = False
    window_days: float = WINDOW_DAYS
    epochs: int | None = None
    seed: int = 0
