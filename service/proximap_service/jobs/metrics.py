"""Queue depth and job outcomes. They are read from the store, so they cover the workers of every machine."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from proximap_service.errors import ServiceError

if TYPE_CHECKING:
    from proximap_service.jobs.store import Store


class JobCollector(Collector):
    def __init__(self, open_store: Callable[[], "Store | None"]):
        self._open_store = open_store

    def collect(self) -> Iterator[Metric]:
        metrics = []
        with suppress(ServiceError):
            if store := self._open_store():
                metrics = _measure(store)
        yield GaugeMetricFamily("proximap_job_store_up", "1 if the job store answers.", bool(metrics))
        yield from metrics


def _measure(store: "Store") -> list[Metric]:
    counts = store.records.count()
    depth = GaugeMetricFamily("proximap_job_queue_depth", "Jobs that wait for a worker.", counts["queued"])
    stored = GaugeMetricFamily("proximap_jobs", "Jobs in the store.", labels=["status"])
    for status, count in counts.items():
        stored.add_metric([status], count)
    ended = CounterMetricFamily("proximap_job_outcomes", "Jobs that ever ended.", labels=["status"])
    for outcome, count in store.records.count_outcomes().items():
        ended.add_metric([outcome], count)
    return [depth, stored, ended]
