import pytest

from tests.released import first_release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The first release, installed from git history."""
    return first_release.install(tmp_path_factory.mktemp("release"))
