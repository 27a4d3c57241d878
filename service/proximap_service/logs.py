"""Logs as JSON lines on standard error. They never hold a secret, a body or a query string."""

import logging
import traceback
from collections import Counter
from contextvars import ContextVar
from datetime import UTC, datetime

import orjson

from proximap_service.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
# The caller's W3C Trace Context header, once it is found valid.
traceparent: ContextVar[str | None] = ContextVar("traceparent", default=None)

REPEATS_PER_MINUTE = 10
STANDARD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "color_message"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if current := request_id.get():
            line["request_id"] = current
        if parent := traceparent.get():
            line |= {"traceparent": parent, "trace_id": parent.split("-")[1]}
        line |= {name: value for name, value in vars(record).items() if name not in STANDARD_ATTRIBUTES}
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote data or a password; its type and place cannot.
            line["error"] = type(error).__qualname__
            frames = traceback.extract_tb(error.__traceback__)
            line["traceback"] = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        return orjson.dumps(line, default=str).decode()


class RepeatLimit(logging.Filter):
    """Passes a few lines a minute from each place in a library, since any client can provoke them."""

    def __init__(self) -> None:
        self._minute = 0.0
        self._counts: Counter[tuple[str, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.startswith("proximap_service"):
            return True
        if record.created // 60 != self._minute:
            self._minute, self._counts = record.created // 60, Counter()
        self._counts[record.pathname, record.lineno] += 1
        return self._counts[record.pathname, record.lineno] <= REPEATS_PER_MINUTE


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(RepeatLimit())
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    # Libraries stay at warnings, since their chatter includes queries and their parameters.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.getLogger("proximap_service").setLevel(level)
    logging.captureWarnings(True)
