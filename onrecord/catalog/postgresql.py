"""From the setting `database_url` to what libpq is given, and its complaints about TLS."""

import os
import re
import ssl

from sqlalchemy import URL, exc, make_url

from onrecord import extras
from onrecord.errors import SettingsError

_TLS_FAULT = re.compile(
    r"certificate verify failed|certificate file|does not match host name|does not support SSL"
)


def connection_url(given: str) -> URL:
    extras.require("postgres")
    try:
        url = make_url(given.strip())
    except (exc.ArgumentError, ValueError):
        url = None
    # After a stray "@", the rest of the password would be taken for the host, and be shown.
    if not url or url.get_backend_name() not in ("postgresql", "postgres") or given.count("@") > 1:
        raise SettingsError(
            'setting "database_url" must look like postgresql://USER:PASSWORD@HOST:5432/NAME, '
            'with any "@" in the user or password written as %40. Leave it unset for SQLite.'
        )
    defaults = {"connect_timeout": "5", "tcp_user_timeout": "15000", "application_name": "onrecord"}
    return url.set(drivername="postgresql+psycopg", query={**defaults, **url.query, **_trust(url)})


def is_tls_fault(reason: str) -> bool:
    return bool(_TLS_FAULT.search(reason))


def _trust(url: URL) -> dict[str, str]:
    """Makes `verify-full` use the system's authorities, unless others are named.

    Left alone, libpq wants ~/.postgresql/root.crt. Its `sslrootcert=system` is no help, because
    the OpenSSL in psycopg's wheel looks in a folder that exists only where it was built.
    """
    named = url.query.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
    mode = url.query.get("sslmode") or os.environ.get("PGSSLMODE")
    if named == "system":
        wanted = mode in (None, "verify-full")
    else:
        # Not `Path.home()`, which raises for a container's user who has none.
        own = os.access(os.path.expanduser("~/.postgresql/root.crt"), os.F_OK)  # noqa: PTH111
        # Not for `verify-ca`: anyone can get a certificate from a public authority.
        wanted = mode == "verify-full" and not named and not own
    authorities = ssl.get_default_verify_paths().cafile
    return {"sslmode": "verify-full", "sslrootcert": authorities} if wanted and authorities else {}
