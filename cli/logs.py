"""What a long-running process logs: lines of text, or of JSON with DWELL_LOG_FORMAT=json."""

import json
import logging
from datetime import UTC, datetime

from . import settings

# These report every failed attempt or bad request, which can be thousands a second.
_CHATTY = ("aiokafka", "uvicorn")
_QUIET_SECONDS = 5


class _Sparing(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._quiet_until: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        library = record.name.partition(".")[0]
        if library not in _CHATTY or (library == "uvicorn" and record.exc_info):
            return True
        if record.created < self._quiet_until.get(library, 0):
            return False
        self._quiet_until[library] = record.created + _QUIET_SECONDS
        return True


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def set_up() -> None:
    text = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_Json() if settings.json_logs() else text)
        handler.addFilter(_Sparing())
