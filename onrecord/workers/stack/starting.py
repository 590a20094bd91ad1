"""Bringing the stack up, or back up."""

import hmac
import os
import sys
import time
from dataclasses import replace

from onrecord import extras
from onrecord.errors import SettingsError, UnavailableError
from onrecord.settings import Settings
from onrecord.workers.stack import services, temporal
from onrecord.workers.stack.home import Home, State
from onrecord.workers.stack.ports import choose_ports
from onrecord.workers.stack.programs import require_supported_platform
from onrecord.workers.stack.services import Service, Stack, all_services, has_master_key
from onrecord.workers.stack.waiting import exclusive, spinner

START_SECONDS = 180
MOST_RESTARTS = 4


def ensure(settings: Settings, *, default_model: str | None = None) -> Settings:
    """Start whatever is not running, and return settings that point at it.

    Settings that name a bucket are returned as they are. `default_model` is remembered until
    `down`, for commands that name no model.
    """
    if not settings.embedded:
        return settings
    require_supported_platform()
    home = Home(settings.home)
    with home.explaining_errors():
        stack = Stack(settings, home, home.read_state())
        _refuse_half_a_deployment(stack)
        if default_model is None and all(_is_up(stack, service) for service in stack.services):
            return stack.settings
        _require_libraries()
        home.create()
        with exclusive(home.lock_file):
            return _bring_up(settings, home, default_model).settings


def await_web(settings: Settings) -> None:
    """For whoever is about to print a link. Takes the settings that `ensure` returned."""
    home = Home(settings.home)
    with home.explaining_errors():
        stack = Stack(settings, home, home.read_state())
        for service in stack.services:
            if not service.awaited and not service.ready(stack):
                with spinner(f"Starting {service.title}"):
                    _await_ready(stack, service)


def _require_libraries() -> None:
    try:
        extras.require("embedded")
    except SettingsError as error:
        raise SettingsError(f"{error} For a store of your own, set ONRECORD_BUCKET.") from None


def _refuse_half_a_deployment(stack: Stack) -> None:
    settings = stack.given
    if stack.own_temporal and (stack.home.folder("temporal") / temporal.DATABASE).exists():
        raise SettingsError(
            f"temporal_address is set, but the cases in {settings.home} run on the embedded "
            "Temporal, and would be stranded. Set ONRECORD_HOME to a new folder as well."
        )
    # Temporal's own variable may be there for other work, and so is not enough to start a worker.
    stray = None if stack.own_temporal else os.environ.get("TEMPORAL_ADDRESS")
    named = {
        "TEMPORAL_ADDRESS": stray,
        "s3_endpoint (ONRECORD_S3_ENDPOINT)": settings.s3_endpoint,
        "key_bucket (ONRECORD_KEY_BUCKET)": settings.key_bucket,
    }
    if names := [name for name, value in named.items() if value]:
        raise SettingsError(
            f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'} set, but no bucket is. "
            "To use your own Temporal and store, also set ONRECORD_BUCKET "
            "(see docs/production.md). "
            f"To use the embedded stack, unset {'it' if len(names) == 1 else 'them'}."
            + (
                " For your Temporal with the embedded store, set ONRECORD_TEMPORAL_ADDRESS."
                if stray
                else ""
            )
        )


def _is_up(stack: Stack, service: Service) -> bool:
    ready = stack.state.start(service.name).ready or not service.awaited
    return ready and _is_current(stack, service)


def _is_current(stack: Stack, service: Service) -> bool:
    """Whether the service is running, and would be started no differently now."""
    return (
        stack.home.process(service.name).pid() is not None
        and _digests(stack, service).items() <= stack.state.start(service.name).inputs.items()
    )


def _digests(stack: Stack, service: Service) -> dict[str, str]:
    key = stack.state.secret_key.encode()
    return {
        name: hmac.digest(key, os.fsencode(value), "sha256").hex()
        for name, value in service.inputs(stack).items()
    }


def _bring_up(settings: Settings, home: Home, default_model: str | None) -> Stack:
    if not has_master_key(settings):
        home.create_master_key()
    state = _with_ports(home, home.read_state())
    state = state.model_copy(update={"model": default_model or state.model})
    stack = Stack(settings, home, state)
    if stack.own_temporal:
        temporal.prepare_own(stack.settings)  # First, so that a wrong address is not remembered.
    stack = _save(stack, state.model_copy(update={"temporal": stack.own_temporal}))
    for stage in services.STAGES:
        pending = [each for each in stage if each in stack.services and not _is_up(stack, each)]
        for service in pending:
            # One that is current but not ready was left starting by an interrupted command.
            if not _is_current(stack, service):
                stack = _start(stack, service)
        for service in (each for each in pending if each.awaited):
            with spinner(f"Starting {service.title}"):
                _await_ready(stack, service)
            stack = _save(stack, stack.state.changing(service.name, ready=True))
    return stack


def _with_ports(home: Home, state: State) -> State:
    """Every service gets its ports before any starts, because the settings name them all."""
    for service in all_services():
        previous = state.start(service.name).ports
        if home.process(service.name).pid() is None or set(previous) != set(service.ports):
            reserved = [port for start in state.starts.values() for port in start.ports.values()]
            ports = choose_ports(service.ports, previous, reserved)
            state = state.changing(service.name, ports=ports)
    return state


def _start(stack: Stack, service: Service) -> Stack:
    launch = service.launch(stack)  # First, so that a failed download stops nothing.
    process = stack.home.process(service.name)
    process.stop(service.grace)
    before = stack.state.start(service.name).inputs
    secrets = {name: digest for name, digest in before.items() if name.startswith("$")}
    kept = {name: digest for name, digest in secrets.items() if name[1:] in launch.environment}
    if lost := sorted(name[1:] for name in secrets.keys() - kept.keys()):
        print(
            f"The {service.name} no longer has {', '.join(lost)}. If open cases need that, "
            "set it and run `onrecord up`.",
            file=sys.stderr,
        )
    inputs = {**kept, **_digests(stack, service)}
    state = stack.state.changing(service.name, inputs=inputs, time=time.time(), ready=False)
    stack = _save(stack, state)
    process.start(launch)
    return stack


def _await_ready(stack: Stack, service: Service) -> None:
    process = stack.home.process(service.name)
    deadline, restarts = time.monotonic() + START_SECONDS, 0
    while process.pid() is not None and time.monotonic() < deadline:
        ready = service.ready(stack)
        if restarts < MOST_RESTARTS and service.misstarted(process.output()):
            restarts += 1
            process.stop(grace=0)
            process.start(service.launch(stack))
        elif ready:
            return
        time.sleep(0.1)
    problem = f"was not ready after {START_SECONDS} seconds" if process.pid() else "stopped at once"
    process.stop(grace=0)
    raise UnavailableError(
        f'The embedded stack\'s service "{service.name}" {problem}. Its log, {process.log}, ends:\n'
        f"{process.last_words()}\n"
        "No data was lost. Remove the cause and run the command again."
    )


def _save(stack: Stack, state: State) -> Stack:
    stack.home.write_state(state)
    return replace(stack, state=state)
