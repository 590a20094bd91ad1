"""The cookies that this server sets, and the secrets that go with them."""

from collections.abc import Callable
from datetime import timedelta

from fastapi import Request, Response


class Cookie:
    def __init__(
        self, purpose: str, digest: Callable[[str, bytes], str], secure: bool, lasts: timedelta
    ) -> None:
        # Browsers ignore the port, so two deployments on one host must not share a name.
        # `__Host-` stops a sibling subdomain from planting a cookie of its own.
        suffix = digest("cookie", b"")[:8]
        self.name = f"{'__Host-' if secure else ''}onrecord-{purpose}-{suffix}"
        self.lasts = lasts
        self._secure = secure

    def read(self, request: Request) -> str | None:
        return request.cookies.get(self.name) or None

    def set(self, response: Response, value: str) -> None:
        seconds = int(self.lasts.total_seconds())
        response.set_cookie(
            self.name, value, seconds, secure=self._secure, httponly=True, samesite="lax"
        )

    def clear(self, response: Response) -> None:
        response.delete_cookie(self.name, secure=self._secure, httponly=True, samesite="lax")
