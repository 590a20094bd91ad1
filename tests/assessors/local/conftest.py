import pytest

from onrecord.assessors.local.assessor import LocalAssessor
from onrecord.settings import Settings


@pytest.fixture(scope="session")
def local():
    """The real models, loaded once. The first run downloads them."""
    return LocalAssessor(Settings())
