"""The TLS settings of outgoing HTTP."""

import functools
import ssl

import httpx2


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Shared, because loading the authorities for each call would stall the event loop."""
    return httpx2.create_ssl_context()
