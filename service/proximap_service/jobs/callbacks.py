"""A worker's delivery of callbacks, in threads beside its job.

A callback's row is written with its job, and says when the next attempt is due, so no kill can lose it.
Each attempt is a workflow, which the engine gives to one worker.
"""

import logging
import random
import threading
import time
from contextlib import suppress
from http import HTTPStatus

import httpx

from proximap.errors import InputError
from proximap_service.errors import ServiceError
from proximap_service.jobs import webhooks
from proximap_service.jobs.records import DueCallback, Record
from proximap_service.jobs.schemas import CallbackStatus, JobCallback
from proximap_service.jobs.store import Store, adopt_log_context

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
MOST_ATTEMPTS = 36  # They span about a day.
LONGEST_PAUSE_SECONDS = 3600


def pause_after(attempt: int) -> float:
    """Return the seconds to wait after a failed attempt, doubling from one second up to a cap.

    The jitter spreads the callbacks that failed together.
    """
    return min(2.0 ** (attempt - 1), LONGEST_PAUSE_SECONDS) * random.uniform(1, 1.1)


class Callbacks:
    def __init__(self, store: Store):
        self._store = store
        self._woken = threading.Event()
        self._first_seen: dict[DueCallback, float] = {}

    def dispatch_for_ever(self) -> None:
        while True:
            try:
                self._dispatch()
            except ServiceError:  # An outage, which the API reports. It is no sign of a dead worker.
                self._first_seen = {}
            except Exception:
                logger.exception("callbacks could not be dispatched")
            self._woken.wait(POLL_SECONDS)
            self._woken.clear()

    def wake(self) -> None:
        self._woken.set()

    def _dispatch(self) -> None:
        engine, now = self._store.engine, time.monotonic()
        due = self._store.records.due_callbacks()
        self._first_seen = {each: self._first_seen.get(each, now) for each in due}
        for each in due:
            if each.state is None:
                engine.enqueue_callback(
                    each.job_id, each.attempt, receiver=httpx.URL(each.url).netloc.decode()
                )
            elif each.state != "queued" and self._is_abandoned(each, now - self._first_seen[each]):
                engine.drop_callback(each.job_id, each.attempt)  # The next poll enqueues it anew.
        if due:
            engine.wake_callbacks()

    def _is_abandoned(self, due: DueCallback, seconds: float) -> bool:
        """Tell whether the attempt's worker was killed or hangs. A wrong guess only repeats the callback."""
        is_late = seconds > webhooks.ANSWER_SECONDS + self._store.settings.worker_timeout
        return is_late or (seconds > 2 * POLL_SECONDS and not self._store.folder.is_attended(due.job_id))

    def attempt(self, job_id: str, number: int) -> None:
        """Post a job's callback as attempt `number`, and record the outcome.

        If the store fails meanwhile, nothing is recorded, and the attempt is made again.
        """
        with suppress(ServiceError), self._store.folder.attend(job_id):
            record = self._store.records.get(job_id)
            if record is None or record.callback is None or record.callback.attempts >= number:
                return
            adopt_log_context(record)
            url = record.callback.url
            status, error = self._send(record, url)
            if status == "pending" and number >= MOST_ATTEMPTS:
                status = "failed"
            due = time.time() + pause_after(number) if status == "pending" else None
            outcome = JobCallback(url=url, status=status, attempts=number, error=error)
            self._store.records.note_attempt(job_id, outcome, due)
            logger.log(
                logging.WARNING if status == "failed" else logging.INFO,
                f"callback {'postponed' if status == 'pending' else status}",
                extra={"job": job_id, "attempt": number, "reason": error},
            )

    def _send(self, record: Record, url: str) -> tuple[CallbackStatus, str | None]:
        settings, body = self._store.settings, record.job.model_dump_json().encode()
        try:
            code = webhooks.post(webhooks.allowed_url(url, settings), f"msg_{record.id}", body, settings)
        except InputError as error:  # The operator has taken the host off the list.
            return "failed", str(error)
        except TimeoutError:
            return "pending", f"The receiver did not answer within {webhooks.ANSWER_SECONDS} s."
        except Exception as error:  # Whatever the receiver provokes counts as an attempt.
            return "pending", f"The connection to the receiver failed: {webhooks.cause_of(error)}."
        if httpx.codes.is_success(code):
            return "delivered", None
        advice = " Redirects are not followed." if httpx.codes.is_redirect(code) else ""
        return "failed" if code == HTTPStatus.GONE else "pending", f"The receiver answered {code}.{advice}"
