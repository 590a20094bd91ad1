import pytest

from tests.support.records import Site


@pytest.fixture(scope="session", params=["seaweedfs", "minio"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def site(server):
    """Shared by tests that touch only their own cases. An administrator can break its locks."""
    return Site(server, lock_mode="GOVERNANCE")


@pytest.fixture(scope="session")
def records(site):
    return site.open()


@pytest.fixture
def own_site(server):
    return Site(server)


@pytest.fixture(scope="session")
def one_site(seaweedfs):
    """For tests in which the server only provides a record."""
    return Site(seaweedfs)
