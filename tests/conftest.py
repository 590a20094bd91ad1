"""Isolation from the developer's environment, and real servers that start on first use."""

import os

import hypothesis
import pytest

from tests.support import servers

pytest_plugins = ["tests.support.cases", "tests.support.web"]

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """No test can reach the developer's home, accounts or deployments."""
    nowhere = tmp_path_factory.mktemp("environment")
    prefixes = ("ONRECORD_", "TEMPORAL_", "AWS_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "OTEL_")
    prefixes += ("GOOGLE_", "CLOUD_ML_")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(prefixes) and not name.startswith("ONRECORD_TEST_"):
                patch.delenv(name)
        patch.setenv("ONRECORD_HOME", str(nowhere / "home"))
        patch.setenv("TEMPORAL_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@pytest.fixture(scope="session")
def seaweedfs(tmp_path_factory):
    """Settings for a SeaweedFS with both buckets and a master key."""
    with servers.seaweedfs_server(tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server.settings


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    """Settings for a MinIO with both buckets and a master key."""
    with servers.minio_server(tmp_path_factory.mktemp("minio")) as server:
        yield server.settings


@pytest.fixture(scope="session")
def temporal(tmp_path_factory):
    """The host:port of a Temporal dev server."""
    with servers.temporal_server(tmp_path_factory.mktemp("temporal")) as server:
        yield server.address


@pytest.fixture(scope="session")
def deployment(seaweedfs, temporal):
    """Settings for both servers. No worker is running."""
    return servers.with_temporal(seaweedfs, temporal)
