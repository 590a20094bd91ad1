"""Real servers that belong to one test or one test session.

    with temporal_server(tmp_path / "temporal") as temporal, seaweedfs_server(tmp_path) as store:
        settings = deployment_of(store, temporal)
        store.kill()   # SIGKILL
        store.start()  # the same ports and data; returns once a write works

Everything here blocks, and may be called from an async test.
"""

import base64
import os
import secrets
import subprocess
import sys
import time

from onrecord.settings import Settings
from onrecord.workers.stack import buckets, seaweedfs, temporal
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import choose_ports
from onrecord.workers.stack.programs import Program, install
from onrecord.workers.stack.starting import MOST_RESTARTS

MINIO = Program("minio-server", "2025.01.20.14.49.07", "minio")

# Reads until the pipe from the test session closes, as it does however the session ends.
_WATCHDOG = "import os, sys; sys.stdin.read(); os.killpg(0, 9)"


class Server:
    """A process that can be killed and started again, and that never outlives the session."""

    def __init__(self, launch, ready=lambda: True, tidy=lambda: None):
        self.launch = launch
        self.log = launch.folder / "server.log"
        self.process = None
        self._ready = ready
        self._tidy = tidy

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.launch.folder.mkdir(parents=True, exist_ok=True)
        self._watchdog = subprocess.Popen(
            [sys.executable, "-IS", "-c", _WATCHDOG], stdin=subprocess.PIPE, process_group=0
        )
        with self.log.open("ab") as log:
            self._began = log.tell()
            self.process = subprocess.Popen(
                self.launch.command,
                cwd=self.launch.folder,
                env={**os.environ, **self.launch.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=self._watchdog.pid,
            )
        try:
            self._wait()
        except BaseException:
            self.kill()
            raise

    def kill(self):
        if self.process is not None:
            self.process.kill()
            self._watchdog.communicate()
            self.process.wait()
            self._tidy()
            self.process = None

    def restart(self):
        self.kill()
        self.start()

    def output(self):
        """What it has logged since it was last started."""
        return self.log.read_bytes()[self._began :].decode(errors="replace")

    def _wait(self):
        deadline = time.monotonic() + 120
        while not self._ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                tail = self.log.read_text(errors="replace")[-3000:]
                raise RuntimeError(f"{self.launch.command[0]} did not start:\n{tail}")
            time.sleep(0.05)


class TemporalServer(Server):
    def __init__(self, folder):
        self.ports = choose_ports(temporal.PORTS)
        self.address = temporal.address(self.ports)
        launch = temporal.launch(folder, self.ports)
        super().__init__(launch, lambda: temporal.ready(self.ports))


class StoreServer(Server):
    """`settings` names both buckets, the credentials, a home and a master key."""

    def __init__(self, folder, port, launch_with, tidy=lambda: None):
        keys = secrets.token_hex(10), secrets.token_hex(20)
        home = folder / "home"
        home.mkdir(mode=0o700, parents=True)
        master_key_file = home / "master.key"
        master_key_file.touch(mode=0o600)
        master_key_file.write_bytes(base64.b64encode(secrets.token_bytes(32)))
        self.settings = Settings(
            home=home,
            bucket=buckets.BUCKET,
            key_bucket=buckets.KEY_BUCKET,
            lock_mode="COMPLIANCE",
            s3_endpoint=buckets.endpoint(port),
            s3_region=buckets.REGION,
            s3_access_key=keys[0],
            s3_secret_key=keys[1],
            master_key_file=master_key_file,
        )
        super().__init__(launch_with(*keys), lambda: buckets.ready(port, *keys), tidy)

    def start(self):
        """As the embedded stack does, it starts SeaweedFS again if that has begun to spin."""
        super().start()
        for _ in range(MOST_RESTARTS):
            if not seaweedfs.misstarted(self.output()):
                return
            self.kill()
            super().start()


def temporal_server(folder):
    return TemporalServer(folder)


def seaweedfs_server(folder):
    ports = choose_ports(seaweedfs.PORTS)
    return StoreServer(
        folder,
        ports["s3"],
        lambda *keys: seaweedfs.launch(folder / "data", ports, *keys),
        lambda: seaweedfs.remove_sockets(ports),
    )


def minio_server(folder):
    ports = choose_ports(["s3", "console"])

    def launch(access_key, secret_key):
        command = [
            str(install(MINIO)),
            "server",
            "objects",
            f"--address=127.0.0.1:{ports['s3']}",
            f"--console-address=127.0.0.1:{ports['console']}",
            "--certs-dir=certs",
            "--quiet",
        ]
        environment = {
            "MINIO_ROOT_USER": access_key,
            "MINIO_ROOT_PASSWORD": secret_key,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }
        return Launch(command, folder / "data", environment)

    return StoreServer(folder, ports["s3"], launch)


def with_temporal(settings, address):
    return settings.model_copy(
        update={"temporal_address": address, "temporal_namespace": temporal.NAMESPACE}
    )


def deployment_of(store, temporal):
    return with_temporal(store.settings, temporal.address)
