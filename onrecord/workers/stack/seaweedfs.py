"""SeaweedFS, the embedded store."""

from pathlib import Path

from onrecord.workers.stack.launch import Launch
from onrecord.workers.stack.ports import LOOPBACK, Ports
from onrecord.workers.stack.programs import SEAWEEDFS, install

PORTS = ("s3", "master", "volume", "filer")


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
        "-volume.preStopSeconds=0",
        f"-filer.port={ports['filer']}",
        "-filer.localSocket=filer.sock",
        "-s3",
        f"-s3.port={ports['s3']}",
        "-s3.port.iceberg=0",
        "-s3.localSocket=s3.sock",
        "-s3.allowDeleteBucketNotEmpty=false",
    ]
    environment = {"AWS_ACCESS_KEY_ID": access_key, "AWS_SECRET_ACCESS_KEY": secret_key}
    return Launch(command, folder, environment)
