"""A worker's own metrics. Temporal's runtime serves them to Prometheus beside the SDK's."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from temporalio import activity, client, worker
from temporalio.common import MetricHistogramFloat, MetricMeter
from temporalio.runtime import PrometheusConfig

from onrecord.activities.payloads import SEAL
from onrecord.assessors.base import Assessor, ModelError
from onrecord.policy.requests import Ballot, Pick, Request, Setup
from onrecord.policy.verdicts import Reply, Usage

_SEALING = "onrecord_seal_duration_seconds"
_CALLING = "onrecord_model_call_duration_seconds"
_BUCKETS = {
    _SEALING: (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60),
    _CALLING: (0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 90, 180),
}


def prometheus(host: str, port: int) -> PrometheusConfig:
    ip = str(socket.getaddrinfo(host, port)[0][4][0])  # The runtime takes no host names.
    return PrometheusConfig(
        f"[{ip}]:{port}" if ":" in ip else f"{ip}:{port}",
        counters_total_suffix=True,
        unit_suffix=True,
        durations_as_seconds=True,
        histogram_bucket_overrides=_BUCKETS,
    )


class MeteredAssessor:
    """Labelled by provider, not by model: whoever starts a case chooses the model's name."""

    def __init__(self, assessor: Assessor, model: str, meter: MetricMeter) -> None:
        self._assessor = assessor
        meter = meter.with_additional_attributes({"provider": model.partition(":")[0]})
        self._calls = meter.create_counter("onrecord_model_calls", "Calls, by their result.")
        self._tokens = meter.create_counter("onrecord_model_tokens", "Input includes cached.")
        self._seconds = meter.create_histogram_float(_CALLING, "Time for one call.")

    def setup(self) -> Setup:
        return self._assessor.setup()

    async def assess(self, request: Request) -> Reply:
        with self._timing():
            reply = await self._assessor.assess(request)
        self._count(reply.flaw or "ok", reply.usage)
        return reply

    async def select(self, ballot: Ballot) -> Pick:
        with self._timing():
            pick = await self._assessor.select(ballot)
        self._count("malformed" if pick.malformed else "ok", pick.usage)
        return pick

    @contextmanager
    def _timing(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        except ModelError as error:
            self._calls.add(1, {"result": error.failure})
            raise
        finally:
            self._seconds.record(time.monotonic() - began)

    def _count(self, result: str, usage: Usage) -> None:
        self._calls.add(1, {"result": result})
        self._tokens.add(usage.input_tokens, {"kind": "input"})
        self._tokens.add(usage.cached_tokens, {"kind": "cached"})
        self._tokens.add(usage.output_tokens, {"kind": "output"})


class SealTimer(client.Interceptor, worker.Interceptor):
    """Give it to the client, and its workers inherit it."""

    def __init__(self, meter: MetricMeter) -> None:
        self._seconds = meter.create_histogram_float(_SEALING, "Time for one attempt to seal.")

    def intercept_activity(
        self, next: worker.ActivityInboundInterceptor
    ) -> worker.ActivityInboundInterceptor:
        return _TimedSeal(next, self._seconds)


@dataclass
class _TimedSeal(worker.ActivityInboundInterceptor):
    next: worker.ActivityInboundInterceptor
    seconds: MetricHistogramFloat

    async def execute_activity(self, input: worker.ExecuteActivityInput) -> Any:
        if not activity.info().activity_type.startswith(SEAL):
            return await self.next.execute_activity(input)
        began, result = time.monotonic(), "failed"
        try:
            sealed = await self.next.execute_activity(input)
            result = "ok"
            return sealed
        finally:
            self.seconds.record(time.monotonic() - began, {"result": result})
