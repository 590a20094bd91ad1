"""What every command shares: its common options, its client and its output.

Commands import the rest of the package inside their bodies, so that `--help` loads no SDK.
"""

import getpass
import json
import re
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

if TYPE_CHECKING:
    from onrecord.client import Client
    from onrecord.rubrics.schema import Rubric

T = TypeVar("T")

CaseId = Annotated[str, typer.Argument(metavar="CASE", help="A case id.", show_default=False)]
RubricSource = Annotated[
    str,
    typer.Argument(metavar="RUBRIC", help="A YAML, JSON, CSV or XLSX file, or a rubric's name."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
By = Annotated[str, typer.Option("--by", metavar="NAME", help="Who is doing this. It is recorded.")]
ByOrUser = Annotated[
    str,
    typer.Option(
        "--by",
        metavar="NAME",
        default_factory=getpass.getuser,
        help="Who is doing this. By default, your login name.",
        show_default=False,
    ),
]
MessageId = Annotated[str | None, typer.Option(metavar="ID", help="Makes a retry count once.")]
Reason = Annotated[str | None, typer.Option("--reason", help="Why. It is recorded.")]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="M", help="Such as local, openai:NAME or bedrock:NAME."),
]

# Control characters can rewrite the screen, and direction overrides can reorder what it shows.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def with_client(work: "Callable[[Client], Awaitable[T]]") -> T:
    """Runs `work` against the configured deployment, starting the embedded stack if need be."""
    import asyncio

    from onrecord.client import Client

    async def connected() -> T:
        async with await Client.connect(on_warning=warn) as client:
            return await work(client)

    return asyncio.run(connected())


def early(rubric: str) -> "Rubric | str":
    """Reads a rubric's file now, before any server starts. A name may be a published rubric's."""
    from onrecord.client.resolver import read_if_file

    return read_if_file(rubric)


def print_json(value: object) -> None:
    """As ASCII, which survives any terminal and any pipe."""
    from pydantic_core import to_jsonable_python

    typer.echo(json.dumps(to_jsonable_python(value, by_alias=True), indent=2))


def harmless(text: str) -> str:
    """Someone else's text, made safe to print. With Rich, also wrap it in `Text`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "", *, err: bool = False) -> None:
    typer.echo(harmless(text), err=err)


def warn(text: str) -> None:
    say(f"warning: {text}", err=True)
