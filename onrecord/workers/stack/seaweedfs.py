"""SeaweedFS, the embedded store."""

import hmac
import re
import secrets
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from onrecord.errors import UnavailableError
from onrecord.workers.stack import buckets
from onrecord.workers.stack.certificate import write_certificate
from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import GRPC_OFFSET, LOOPBACK, Ports
from onrecord.workers.stack.programs import SEAWEEDFS, install

PORTS = ("s3", "master", "volume", "filer")

_CERTIFICATE = "grpc.pem"
_SCRUB_SECONDS = 60
_CLIENT = re.compile(r"\.go:\d+ ([+-]) client (\S+)")


def launch(folder: Path, ports: Ports, access_key: str, secret_key: str) -> Launch:
    # Paths are relative to the folder: a socket's path is limited to about 100 bytes, and
    # `-dir` splits at commas.
    command = [
        str(install(SEAWEEDFS)),
        "-logtostderr",
        "server",
        "-dir=.",
        f"-ip={LOOPBACK}",
        f"-ip.bind={LOOPBACK}",
        "-disableHttp",
        f"-master.port={ports['master']}",
        "-master.peers=none",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=256",
        f"-volume.port={ports['volume']}",
        "-volume.max=0",
        "-volume.minFreeSpace=100MiB",  # The default is 1%, which is 20 GB of a large disk.
        "-volume.preStopSeconds=0",
        f"-filer.port={ports['filer']}",
        "-filer.localSocket=filer.sock",
        "-s3",
        f"-s3.port={ports['s3']}",
        "-s3.port.iceberg=0",
        "-s3.iam=false",
        "-s3.localSocket=s3.sock",
        "-s3.allowDeleteBucketNotEmpty=false",
    ]
    folder.mkdir(parents=True, exist_ok=True)
    write_certificate(folder / _CERTIFICATE)
    environment = {
        **_configuration(folder, secret_key),
        "AWS_ACCESS_KEY_ID": access_key,
        "AWS_SECRET_ACCESS_KEY": secret_key,
    }
    return Launch(command, folder, environment)


def misstarted(log: str) -> bool:
    """Whether this start has lost a race, after which it spins a core or two until it is killed.

    Each part joins the master, is redirected, and joins again under the same name. On a busy
    machine the second can come before the first has left: seaweedfs/seaweedfs#10892.
    """
    joined: set[str] = set()
    for change, client in _CLIENT.findall(log):
        if change == "+" and client in joined:
            return True
        joined = joined | {client} if change == "+" else joined - {client}
    return False


def remove_sockets(ports: Ports) -> None:
    """SeaweedFS makes these in /tmp whatever it is told, and leaves them behind."""
    for name, port in ports.items():
        with suppress(OSError):
            Path(f"/tmp/seaweedfs-{name}-grpc-{port + GRPC_OFFSET}.sock").unlink()


def scrub(folder: Path, ports: Ports, access_key: str, secret_key: str) -> None:
    """Rewrite the key bucket's files without the objects that have been deleted from it.

    A delete only joins a queue, and a vacuum reports nothing. So a marker is deleted last, and
    once a vacuum has removed its bytes, the queue is known to have drained.
    """
    from botocore.exceptions import BotoCoreError, ClientError

    marker = secrets.token_bytes(64)  # Random bytes do not compress, so they are stored as given.
    deadline = time.monotonic() + _SCRUB_SECONDS
    try:
        with closing(buckets.connect(ports["s3"], access_key, secret_key)) as client:
            buckets.write_and_delete(client, marker)
        while _stored(folder, marker):
            if time.monotonic() > deadline:
                raise TimeoutError(f"they were still there after {_SCRUB_SECONDS} seconds")
            time.sleep(0.3)
            _vacuum(folder, ports, secret_key)
        _vacuum(folder, ports, secret_key)  # The last pass may have begun before the queue drained.
    except (BotoCoreError, ClientError, OSError, subprocess.SubprocessError) as error:
        raise UnavailableError(
            f"The bytes of deleted keys could not be removed from {folder}: {error}. "
            "Check that the disk is not full, then run the command again."
        ) from error


def _stored(folder: Path, content: bytes) -> bool:
    return any(content in path.read_bytes() for path in folder.glob(f"{buckets.KEY_BUCKET}_*.dat"))


def _vacuum(folder: Path, ports: Ports, secret_key: str) -> None:
    subprocess.run(
        [install(SEAWEEDFS), "-logtostderr", "shell", f"-master={LOOPBACK}:{ports['master']}"],
        input=f"lock\nvolume.vacuum -garbageThreshold=0 -collection={buckets.KEY_BUCKET}\nunlock\n",
        text=True,
        cwd=folder,
        env=_configuration(folder, secret_key),
        capture_output=True,
        timeout=_SCRUB_SECONDS,
        check=True,
    )


def _configuration(folder: Path, secret_key: str) -> dict[str, str]:
    """The entries of security.toml and master.toml, as variables.

    Only the S3 port checks credentials by default. The others would let any local user read,
    change or delete a locked object: signed tokens close the HTTP ports, and mutual TLS the gRPC.
    """
    variables = {
        "HOME": str(folder),  # Otherwise the user's own ~/.seaweedfs would apply.
        "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1",
        "WEED_GRPC_CA": _CERTIFICATE,
    }
    for use in ("SIGNING", "SIGNING_READ", "FILER_SIGNING", "FILER_SIGNING_READ"):
        key = hmac.digest(secret_key.encode(), use.encode(), "sha256")
        variables[f"WEED_JWT_{use}_KEY"] = key.hex()
    for part in ("MASTER", "VOLUME", "FILER", "S3", "CLIENT"):
        variables[f"WEED_GRPC_{part}_CERT"] = variables[f"WEED_GRPC_{part}_KEY"] = _CERTIFICATE
    return variables
