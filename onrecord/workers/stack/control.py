"""Looking at the stack, stopping it, and cleaning its store."""

import os
from pathlib import Path
from typing import Literal

from onrecord.frozen import Frozen
from onrecord.settings import Settings
from onrecord.workers.stack import seaweedfs
from onrecord.workers.stack.home import Home, State
from onrecord.workers.stack.services import Service, Stack, all_services, chosen_model
from onrecord.workers.stack.starting import ensure
from onrecord.workers.stack.waiting import exclusive


class ServiceStatus(Frozen):
    state: Literal["running", "starting", "stopped"]
    pid: int | None
    log: Path


class StackStatus(Frozen):
    """Holds no secret. The addresses are those that commands would use, if anything is there."""

    running: bool
    embedded: bool
    """False if the settings name a deployment. `running` is always about the embedded stack."""
    services: dict[str, ServiceStatus]
    temporal_address: str | None
    temporal_ui_url: str | None
    s3_endpoint: str | None
    web_url: str | None
    home: Path
    model: str


def status(settings: Settings) -> StackStatus:
    """Starts nothing and writes nothing."""
    home = Home(settings.home)
    with home.explaining_errors():
        state = home.read_state()
        stack = Stack(settings, home, state)
        services = {each.name: _status(stack, each) for each in stack.services}
    embedded = _is_embedded(settings, state)
    up = {name for name, service in services.items() if service.state == "running"}
    serving = "web" in services and services["web"].pid  # Its address holds while it starts.
    shown = stack.settings if embedded and up else settings
    has_temporal = "temporal" in up or stack.own_temporal or not embedded
    return StackStatus(
        running=len(up) == len(services),
        embedded=embedded,
        services=services,
        temporal_address=shown.temporal_address if has_temporal else None,
        temporal_ui_url=shown.temporal_ui_url if has_temporal else None,
        s3_endpoint=shown.s3_endpoint if "store" in up or not embedded else None,
        web_url=shown.web_url if serving or not embedded else None,
        home=settings.home,
        model=chosen_model(settings, state) if embedded else settings.model,
    )


def down(settings: Settings) -> None:
    """Stop this home's services. Their data stays, and open cases go on at the next start."""
    home = Home(settings.home)
    with home.explaining_errors():
        if not home.lock_file.parent.is_dir():
            return
        with exclusive(home.lock_file):
            state = home.read_state()
            for service in reversed(all_services()):
                process = home.process(service.name)
                if process.pid() is not None:
                    process.stop(service.grace)
                    service.tidy(state.start(service.name).ports)
                state = state.changing(service.name, inputs={}, ready=False)
            home.write_state(state.model_copy(update={"model": None}))


def scrub(settings: Settings) -> None:
    """Remove the bytes of deleted case keys from the embedded store's files.

    Takes settings from before or after `ensure`, and does nothing to any other store.
    """
    settings = ensure(settings)
    home = Home(settings.home)
    if not os.access(home.state_file, os.F_OK):  # A deployment's home may be out of reach.
        return
    with home.explaining_errors():
        state = home.read_state()
    if _is_embedded(settings, state):
        stack = Stack(settings, home, state)
        with exclusive(home.stack / "scrub.lock"):
            seaweedfs.scrub(home.folder("store"), stack.ports("store"), *stack.keys)


def _status(stack: Stack, service: Service) -> ServiceStatus:
    process = stack.home.process(service.name)
    if (pid := process.pid()) is None:
        return ServiceStatus(state="stopped", pid=None, log=process.log)
    ready = stack.state.start(service.name).ready if service.awaited else service.ready(stack)
    return ServiceStatus(state="running" if ready else "starting", pid=pid, log=process.log)


def _is_embedded(settings: Settings, state: State) -> bool:
    """Settings that `ensure` has filled in look like a deployment's, but carry this home's key."""
    return settings.embedded or settings.s3_access_key == state.access_key
