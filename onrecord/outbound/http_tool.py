"""A tool that is one HTTP request."""

import asyncio
import json
import re
from typing import Literal
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import httpx2
from pydantic import Field, JsonValue, field_validator

from onrecord.outbound.calls import Terms, ToolError, ToolOutput
from onrecord.outbound.declarations import Headers, Value, check_url, reveal_all
from onrecord.outbound.quiet import quiet
from onrecord.outbound.tls import tls_context

_PLACEHOLDER = re.compile(r"\{(\w[\w.-]*)\}")


class HttpTable(Terms):
    kind: Literal["http"]
    url: str = Field(description='for example "https://logs.example.com/services/{service}"')
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    arguments_in: Literal["query", "json"] | None = None
    headers: Headers = {}
    query: dict[str, Value] = {}

    @field_validator("url")
    @classmethod
    def _arguments_cannot_choose_the_host(cls, url: str) -> str:
        if "{" in urlsplit(url).netloc:
            raise ValueError("a placeholder may stand in the path or the query, not in the host")
        if re.search(r"[{}#\s]", _PLACEHOLDER.sub("x", url)):
            raise ValueError(
                "write placeholders as {name}; percent-encode other braces, # and space"
            )
        return check_url(url)


async def call_http(tool: HttpTable, arguments: dict[str, JsonValue], key: str) -> ToolOutput:
    url, body = _place(tool, arguments)
    headers = httpx2.Headers(reveal_all(tool.headers))
    headers["Idempotency-Key"] = key
    sent = False

    async def note_progress(event: str, _: object) -> None:
        nonlocal sent
        sent = sent or event.endswith("send_request_headers.started")

    try:
        with quiet():
            async with (
                asyncio.timeout(tool.timeout),
                httpx2.AsyncClient(
                    verify=tls_context(), timeout=None, follow_redirects=False
                ) as client,
                client.stream(
                    tool.method,
                    url,
                    headers=headers,
                    json=body,
                    extensions={"trace": note_progress},
                ) as response,
            ):
                check_status(tool, response.status_code)
                return await _read(tool, response)
    except httpx2.InvalidURL:
        raise ToolError("refused", False, "its arguments are too long for a URL") from None
    except (TimeoutError, httpx2.HTTPError) as error:
        cause = type(error).__name__
        if not sent:
            raise ToolError("unreachable", True, f"cannot connect ({cause})") from None
        if isinstance(error, TimeoutError):
            raise tool.timed_out() from None
        raise tool.outcome_unknown("failed", f"the response broke off ({cause})") from None


def check_status(tool: Terms, status: int) -> None:
    detail = f"the server answered HTTP {status}"
    if status >= 500:
        raise tool.outcome_unknown("failed", detail)
    if status >= 400:
        # These three say that the server did not act, and might next time.
        raise ToolError("refused", status in (408, 425, 429), detail)
    if status in (302, 303) and tool.irreversible:  # How many servers answer a POST that worked.
        raise ToolError("failed", False, f"{detail}; check whether it took effect")
    if status >= 300:
        raise ToolError("refused", False, f"{detail}; redirects are not followed, so correct url")


def _place(tool: HttpTable, arguments: dict[str, JsonValue]) -> tuple[str, JsonValue]:
    """The URL and the JSON body. An argument goes to its placeholder, if it has one."""
    path, _, written = tool.url.partition("?")
    path = "/".join(_segment(template, arguments) for template in path.split("/"))
    placed = set(_PLACEHOLDER.findall(tool.url))
    rest = {name: value for name, value in arguments.items() if name not in placed}
    pairs = list(reveal_all(tool.query).items())
    usual = "query" if tool.method in ("GET", "DELETE") else "json"
    in_query = (tool.arguments_in or usual) == "query"
    if in_query:
        fixed = {*tool.query, *dict(parse_qsl(written, keep_blank_values=True))}
        if fixed & rest.keys():
            raise ToolError("refused", False, "an argument repeats a declared query parameter")
        for name, value in rest.items():
            items = value if isinstance(value, list) else [value]
            pairs += [(name, _text(item)) for item in items if item is not None]
    query = "&".join(filter(None, [_fill(written, arguments), urlencode(pairs, quote_via=quote)]))
    return f"{path}?{query}" if query else path, None if in_query else rest


def _segment(template: str, arguments: dict[str, JsonValue]) -> str:
    segment = _fill(template, arguments)
    # Percent-encoding leaves dots alone, and some servers decode %2F before they resolve them.
    steps = {step.partition("%3B")[0] for step in re.split("%2F|%5C", segment)}
    if segment != template and (not segment or steps & {".", ".."}):
        raise ToolError("refused", False, f'the path\'s {template} would be empty, "." or ".."')
    return segment


def _fill(template: str, arguments: dict[str, JsonValue]) -> str:
    def encoded(placeholder: re.Match[str]) -> str:
        value = arguments.get(placeholder[1])
        if value is None or isinstance(value, list | dict):
            detail = f"the url's {placeholder[0]} needs an argument that is text or a number"
            raise ToolError("refused", False, detail)
        return quote(_text(value), safe="")

    return _PLACEHOLDER.sub(encoded, template)


def _text(value: JsonValue) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def _read(tool: HttpTable, response: httpx2.Response) -> ToolOutput:
    data = bytearray()
    async for chunk in response.aiter_bytes():  # Decompressed, a megabyte at most at a time.
        data += chunk
        if len(data) > tool.max_bytes:
            raise tool.too_large()
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if response.charset_encoding not in (None, "utf-8", "us-ascii"):
        media_type += f"; charset={response.charset_encoding}"
    return ToolOutput(data=bytes(data), media_type=media_type or "application/octet-stream")
