"""The lab's Prometheus metrics."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from wuglab_api.operations.services import Services
from wuglab_db import metrics, workers
from wuglab_db.database import Transaction

# Family type, name, help text, label names, and a query whose rows are the label values followed by the value.
_METRIC_DEFINITIONS = (
    (GaugeMetricFamily, "studies", "Studies", ["state"], metrics.count_studies_by_state),
    (GaugeMetricFamily, "queue_depth", "Packs ready for a slot", ["queue"], metrics.get_queue_depths),
    (
        GaugeMetricFamily,
        "longest_wait_seconds",
        "Wait of the oldest ready pack",
        ["queue"],
        metrics.get_max_wait_seconds,
    ),
    (
        GaugeMetricFamily,
        "slots",
        "Slots of live workers",
        ["queue"],
        lambda tx: workers.count_slots_by_queue(tx).items(),
    ),
    (GaugeMetricFamily, "busy_slots", "Slots in use", ["queue"], metrics.count_busy_slots),
    (CounterMetricFamily, "slot_hours", "Hours of slots used", ["person", "queue"], metrics.get_slot_hours),
    (
        CounterMetricFamily,
        "attempts",
        "Ended attempts; failed and lost are retried",
        ["outcome"],
        metrics.count_attempts_by_outcome,
    ),
)


class _DatabaseCollector(Collector):
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx

    def collect(self) -> Iterator[Metric]:
        for family_type, name, help_text, label_names, fetch_samples in _METRIC_DEFINITIONS:
            family = family_type(f"wuglab_{name}", help_text, labels=label_names)
            for *label_values, value in fetch_samples(self._tx):
                family.add_metric(label_values, float(value))
            yield family


def collect_metrics(services: Services) -> bytes:
    """Return the current metrics in Prometheus's text exposition format."""
    registry = CollectorRegistry()
    with services.database.begin_transaction() as tx:
        registry.register(_DatabaseCollector(tx))
        return generate_latest(registry)
