"""Processes that start at once, in place of the embedded stack's real services."""

import os
import signal
import sys
from dataclasses import replace

import psutil

from onrecord.workers import stack
from onrecord.workers.stack.launch import Launch
from tests.support.records import eventually

IDLE = "import time; time.sleep(120)"


def stand_in(service, script=IDLE, ready=True):
    def launch(current):
        variables = service.launch(current).environment if service.name == "worker" else {}
        return Launch(
            [sys.executable, "-IS", "-c", script], current.home.folder(service.name), variables
        )

    return replace(service, launch=launch, ready=lambda _: ready)


def pids(settings):
    return {name: service.pid for name, service in stack.status(settings).services.items()}


def worker_variables(settings):
    return psutil.Process(pids(settings)["worker"]).environ()


def kill(settings, service):
    os.kill(pids(settings)[service], signal.SIGKILL)
    eventually(lambda: pids(settings)[service] is None, seconds=20)


def files_in(home):
    return [path for path in home.rglob("*") if path.is_file()]
