"""`sslmode=verify-full` against a real PostgreSQL, from a home with no ~/.postgresql."""

import os
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest
import trustme

from onrecord.catalog.catalog import Catalog
from onrecord.errors import SettingsError, UnavailableError
from onrecord.settings import Settings
from tests.support.postgres import PASSWORD
from tests.support.records import eventually


@pytest.fixture(scope="module")
def authority(postgres, tmp_path_factory):
    """The file of the authority that signed the server's certificate."""
    signer, file = trustme.CA(), tmp_path_factory.mktemp("tls") / "authority.pem"
    signer.cert_pem.write_to_path(file)
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        (data,) = connection.execute("SHOW data_directory").fetchone()
        pem = signer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        for path in (Path(data, "server.crt"), Path(data, "server.key")):
            pem.write_to_path(path)
            os.chown(path, Path(data).stat().st_uid, -1)
            path.chmod(0o600)
        connection.execute("ALTER SYSTEM SET ssl = on")
        connection.execute("SELECT pg_reload_conf()")

    def has_tls():
        with suppress(psycopg.OperationalError), psycopg.connect(postgres.url(), sslmode="require"):
            return True

    eventually(has_tls)
    yield file
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute("ALTER SYSTEM RESET ssl")
        connection.execute("SELECT pg_reload_conf()")


@pytest.fixture
def connect(postgres, authority, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    trustme.CA().cert_pem.write_to_path(tmp_path / "strangers.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "strangers.pem"))
    url = postgres.new_database()
    return lambda query: closing(
        Catalog.open(Settings(home=tmp_path, database_url=f"{url}?{query}"))
    )


@pytest.mark.parametrize("query", ["sslmode=verify-full", "sslrootcert=system"])
def test_the_systems_authorities_are_trusted(connect, authority, monkeypatch, query):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with connect(query) as catalog:
        catalog.ping()


def test_a_named_authority_is_trusted_in_their_place(connect, authority, monkeypatch, tmp_path):
    with connect(f"sslmode=verify-full&sslrootcert={authority}") as catalog:
        catalog.ping()
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with pytest.raises(SettingsError):
        connect(f"sslmode=verify-full&sslrootcert={tmp_path}/strangers.pem")


@pytest.mark.parametrize(
    "query",
    [
        "sslmode=verify-full",
        "sslrootcert=system",
        "sslmode=verify-full&sslrootcert=/no/such/file",
        "sslmode=verify-full&sslrootcert={authority}&host=db.example.com&hostaddr=127.0.0.1",
    ],
)
def test_a_certificate_that_does_not_verify_is_a_setting_and_no_outage(connect, authority, query):
    with pytest.raises(SettingsError, match="sslrootcert=FILE") as caught:
        connect(query.format(authority=authority))
    assert PASSWORD not in str(caught.value)


def test_once_it_has_worked_the_same_fault_is_waited_out(connect, authority, tmp_path):
    trusted = tmp_path / "trusted.pem"
    trusted.write_bytes(authority.read_bytes())
    with connect(f"sslmode=verify-full&sslrootcert={trusted}") as catalog:
        catalog.close()
        trusted.unlink()
        with pytest.raises(UnavailableError):
            catalog.ping()
