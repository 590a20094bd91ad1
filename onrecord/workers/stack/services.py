"""The services of the embedded stack."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import SecretStr

from onrecord.assessors.local.saved import anchored
from onrecord.settings import Settings
from onrecord.workers.stack import buckets, environment, programs, seaweedfs, temporal, web
from onrecord.workers.stack.home import Home, State
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import LOOPBACK, Ports


@dataclass(frozen=True)
class Stack:
    """One home's stack, once every service has its ports."""

    given: Settings
    home: Home
    state: State

    def ports(self, service: str) -> Ports:
        return self.state.start(service).ports

    @property
    def keys(self) -> tuple[str, str]:
        return self.state.access_key, self.state.secret_key

    @property
    def own_temporal(self) -> tuple[str, str] | None:
        """It is remembered, so that a terminal which lacks the setting finds the same cases."""
        given = self.given
        if given.embedded and given.temporal_address:
            return given.temporal_address, given.temporal_namespace or temporal.NAMESPACE
        return self.state.temporal

    @property
    def services(self) -> "list[Service]":
        return [e for e in all_services() if not (self.own_temporal and e.name == "temporal")]

    @cached_property
    def settings(self) -> Settings:
        """The given settings, pointed at this stack as they would be at any deployment."""
        given, ports = self.given, self.ports("temporal")
        address, namespace = self.own_temporal or (temporal.address(ports), temporal.NAMESPACE)
        filled: dict[str, object] = {
            "model": chosen_model(given, self.state),
            "temporal_address": address,
            "temporal_namespace": namespace,
            "web_url": given.web_url or web.url(self.ports("web")),
            "bucket": buckets.BUCKET,
            "key_bucket": buckets.KEY_BUCKET,
            "lock_mode": given.lock_mode or "COMPLIANCE",
            "s3_endpoint": buckets.endpoint(self.ports("store")["s3"]),
            "s3_region": buckets.REGION,
            "s3_access_key": self.state.access_key,
            "s3_secret_key": SecretStr(self.state.secret_key),
        }
        if not self.own_temporal:
            filled["temporal_ui_url"] = f"http://{LOOPBACK}:{ports['ui']}"
        if not has_master_key(given):
            filled["master_key_file"] = self.home.master_key_file
        return given.model_copy(update=filled)


def chosen_model(given: Settings, state: State) -> str:
    model = given.model if "model" in given.model_fields_set else state.model or given.model
    return anchored(model, given)


def has_master_key(given: Settings) -> bool:
    return bool(given.master_key or given.master_key_file or given.kms_key_id)


@dataclass(frozen=True)
class Service:
    name: str
    title: str
    launch: Callable[[Stack], Launch]
    ready: Callable[[Stack], bool]
    inputs: Callable[[Stack], Mapping[str, str]]
    """The service is restarted when one of these differs from what it was started with."""
    ports: tuple[str, ...] = ()
    grace: float = 0
    """Seconds between SIGTERM and SIGKILL. Both servers are slow to stop, and safe to kill."""
    tidy: Callable[[Ports], None] = lambda ports: None
    misstarted: Callable[[str], bool] = lambda log: False
    """Whether its log shows that it needs starting again, though it may seem to work."""
    awaited: bool = True
    """Whether every command waits until it is ready."""


def server(launch: Launch) -> Launch:
    """A server gets none of the user's variables: they hold keys, and could reconfigure it."""
    return replace(launch, environment={"HOME": str(launch.folder), **launch.environment})


def onrecord(stack: Stack, service: str, *arguments: str) -> Launch:
    previous = environment.environment_of(stack.home.process(service).pid())
    return Launch(
        [sys.executable, "-m", "onrecord", *arguments],
        stack.home.folder(service),
        environment.environment(stack.settings, os.environ, previous),
    )


TEMPORAL = Service(
    "temporal",
    "Temporal",
    ports=temporal.PORTS,
    launch=lambda stack: server(
        temporal.launch(stack.home.folder("temporal"), stack.ports("temporal"))
    ),
    ready=lambda stack: temporal.ready(stack.ports("temporal")),
    inputs=lambda stack: {"version": programs.TEMPORAL.version},
)

STORE = Service(
    "store",
    "the store (about 15 seconds)",
    ports=seaweedfs.PORTS,
    launch=lambda stack: server(
        seaweedfs.launch(stack.home.folder("store"), stack.ports("store"), *stack.keys)
    ),
    ready=lambda stack: buckets.ready(stack.ports("store")["s3"], *stack.keys),
    inputs=lambda stack: {"version": programs.SEAWEEDFS.version},
    tidy=seaweedfs.remove_sockets,
    misstarted=seaweedfs.misstarted,
)

WORKER = Service(
    "worker",
    "the worker",
    launch=lambda stack: onrecord(stack, "worker", "worker"),
    ready=lambda stack: temporal.polled_since(
        stack.settings,
        # The previous worker's polls end, and are counted once more, just as this one starts.
        stack.state.start("worker").time + 0.2,
    ),
    inputs=lambda stack: environment.inputs(stack.settings, os.environ),
    grace=5,
)


def _web_inputs(stack: Stack) -> dict[str, str]:
    """It calls no model, so it needs no secret. It does start cases, with the model last named."""
    inputs = environment.inputs(stack.settings, {})
    named = stack.state.model or "model" in stack.given.model_fields_set
    return inputs | ({"model": stack.settings.model} if named else {})


WEB = Service(
    "web",
    "the web server",
    ports=web.PORTS,
    launch=lambda stack: onrecord(stack, "web", *web.arguments(stack.ports("web"))),
    ready=lambda stack: web.ready(stack.ports("web")),
    inputs=_web_inputs,
    grace=5,
    awaited=False,
)

STAGES = [[TEMPORAL, STORE], [WORKER], [WEB]]
"""The services of a stage start together, once those of the stage before are ready."""


def all_services() -> list[Service]:
    return [service for stage in STAGES for service in stage]
