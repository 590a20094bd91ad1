"""This server's Prometheus metrics."""

from http import HTTPMethod

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._requests = Counter(
            "onrecord_http_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=self.registry,
        )
        self._latency = Histogram(
            "onrecord_http_request_duration_seconds",
            "Time to answer, including any wait that the caller asked for.",
            ["method", "route"],
            buckets=_SECONDS,
            registry=self.registry,
        )

    def count(self, method: str, route: str, status: int, seconds: float) -> str:
        """Returns the method as it was counted: callers must not be able to invent labels."""
        method = method if method in HTTPMethod.__members__ else "OTHER"
        self._requests.labels(method, route, status).inc()
        self._latency.labels(method, route).observe(seconds)
        return method
