"""Pages and files from a URL, without letting the URL reach into the deployment's network."""

import asyncio
import socket
from email.message import Message
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.extraction import Attachment
from onrecord.intake.reading import Document, read_bytes

_HEADERS = {"User-Agent": "onrecord", "Accept-Encoding": "gzip, deflate"}
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some releases of Python call these global. The last is Azure's host agent.
_NOT_PUBLIC = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32"))
)


async def read_url(url: str, *, allow_private: bool) -> tuple[Document, ...]:
    fetched = await fetch(url, allow_private=allow_private)
    return await asyncio.to_thread(read_bytes, fetched.data, fetched.name, charset=fetched.charset)


async def fetch(url: str, *, allow_private: bool) -> Attachment:
    try:
        target = httpx2.URL(url.strip())
        # Credentials and queries often hold secrets, so messages leave them out.
        shown = str(target.copy_with(userinfo=b"", query=None, fragment=None))
    except (httpx2.InvalidURL, ValueError):
        raise UnreadableError("the URL is not valid; give a full http or https URL") from None
    try:
        async with asyncio.timeout(limits.FETCH_SECONDS):
            return await _follow(target, allow_private)
    except UnreadableError as error:
        cause = str(error)
    except TimeoutError:
        cause = f"it took more than {limits.FETCH_SECONDS:g} seconds; download it and send the file"
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        cause = f"the download failed ({type(error).__name__}); try again, or send the file"
    raise UnreadableError(f"{shown}: {cause}")


def is_public(address: str) -> bool:
    """Whether an IP address is on the public internet, even when it wraps another address."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        translated = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        if ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _NOT_PUBLIC)


async def _follow(url: httpx2.URL, allow_private: bool) -> Attachment:
    for _ in range(limits.REDIRECTS + 1):
        addresses = await _resolve(url)
        if not allow_private and not all(map(is_public, addresses)):
            raise UnreadableError(
                f"{url.host} is a private or local address; send the file instead, "
                "or set ONRECORD_ALLOW_PRIVATE_URLS=true if this deployment should read such URLs"
            )
        result = await _get_from_any(url, addresses)
        if isinstance(result, Attachment):
            return result
        url = result
    raise UnreadableError(f"it redirects more than {limits.REDIRECTS} times; give the final URL")


async def _resolve(url: httpx2.URL) -> list[str]:
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise UnreadableError("only http and https URLs can be read; send the file instead")
    loop = asyncio.get_running_loop()
    try:
        found = await loop.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    except OSError:
        raise UnreadableError(f"the host {url.host} was not found; check the URL") from None
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def _get_from_any(url: httpx2.URL, addresses: list[str]) -> Attachment | httpx2.URL:
    for address in addresses:
        try:
            return await _get(url, address)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            untrusted = "certificate" in str(error).lower()
    cause = "has a certificate that is not trusted" if untrusted else "cannot be reached"
    raise UnreadableError(f"{url.host} {cause}; check the URL, or send the file")


async def _get(url: httpx2.URL, address: str) -> Attachment | httpx2.URL:
    """The body, or the URL that it redirects to."""
    # A second look-up could give another answer, so the request goes to the checked address, with
    # the name only in Host and the TLS handshake. A proxy would look it up again: none is used.
    transport = httpx2.AsyncHTTPTransport()
    timeout = httpx2.Timeout(None, connect=10)
    async with (
        httpx2.AsyncClient(transport=transport, trust_env=False, timeout=timeout) as client,
        client.stream(
            "GET",
            url.copy_with(host=address),
            headers={**_HEADERS, "Host": url.netloc.decode("ascii")},
            extensions={"sni_hostname": url.raw_host.decode("ascii")},
        ) as response,
    ):
        if response.has_redirect_location:
            return url.join(response.headers["Location"])
        if response.status_code != 200:
            raise UnreadableError(
                f"the server answered with status {response.status_code}; "
                "check that the page is public, or send the file"
            )
        limits.check_size(int(response.headers.get("Content-Length", 0)))
        data = bytearray()
        async for chunk in response.aiter_bytes():
            data += chunk
            limits.check_size(len(data))
    headers = Message()
    for header in ("Content-Type", "Content-Disposition"):
        headers[header] = response.headers.get(header, "")
    name = headers.get_filename() or url.path
    return Attachment(
        data=bytes(data),
        name=name.replace("\\", "/").rstrip("/").rpartition("/")[2] or url.host,
        charset=headers.get_content_charset(),
    )
