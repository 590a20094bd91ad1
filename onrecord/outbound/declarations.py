"""What the tables under `[tools]` and `[channels]` share: parsing, secrets and URLs."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Self, TypeVar

import httpx2
from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    SecretStr,
    Tag,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from onrecord import teams
from onrecord.errors import InputError, SettingsError
from onrecord.frozen import Frozen


class Table(Frozen):
    model_config = ConfigDict(extra="forbid")


class FromEnv(Table):
    """A secret. Only its variable's name is held, so no dump or digest can contain its value."""

    env: str
    prefix: str = ""

    @model_validator(mode="before")
    @classmethod
    def _is_not_written_out(cls, given: object) -> object:
        if isinstance(given, str):
            raise ValueError('is a secret: put it in a variable and write { env = "NAME" }')
        return given

    @model_validator(mode="after")
    def _is_set(self) -> Self:
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.env):
            # Not quoted, because the usual slip is to paste the secret itself here.
            raise ValueError("env must be a variable's name in capitals, such as API_TOKEN")
        if not os.environ.get(self.env, "").strip():
            raise ValueError(f"the variable {self.env} is not set; set it where the worker runs")
        return self

    def read(self) -> SecretStr:
        return SecretStr(self.prefix + os.environ.get(self.env, "").strip())


Value = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[FromEnv, Tag("<secret>")],
    Discriminator(lambda given: "<secret>" if isinstance(given, dict | FromEnv) else "<text>"),
]


def reveal(value: str | FromEnv) -> str:
    return value if isinstance(value, str) else value.read().get_secret_value()


def reveal_all(values: Mapping[str, str | FromEnv]) -> dict[str, str]:
    return {name: reveal(value) for name, value in values.items()}


def check_url(text: str) -> str:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise ValueError("must be a full URL that starts with https:// or http://")
    if url.userinfo:
        raise ValueError("must not hold a user name or password; send them in a header")
    return text


def _check_headers(headers: dict[str, str | FromEnv]) -> dict[str, str | FromEnv]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            raise ValueError("a header's name may hold only letters, digits, - and _")
        if name.lower() == "authorization" and isinstance(value, str):
            raise ValueError(f'{name} is a secret: write {{ env = "NAME", prefix = "Bearer " }}')
        if not re.fullmatch(r"([!-~]([ -~]*[!-~])?)?", reveal(value)):
            raise ValueError(f"the value of {name} must be one line of ASCII, with no outer space")
    return headers


Headers = Annotated[dict[str, Value], AfterValidator(_check_headers)]
Seconds = Annotated[float, Field(gt=0, le=3600, strict=True)]

_T = TypeVar("_T", bound=Table)
_PAGES = {
    "assessors": "docs/models.md",
    "channels": "docs/channels.md",
    "targets": "docs/judging.md",
    "tools": "docs/actions.md",
}
_RUBRICS = TypeAdapter[str | list[str] | None](str | list[str] | None)


def parse(
    section: str,
    name: str,
    table: object,
    kinds: Mapping[str, type[_T]],
    shared: tuple[str, ...] = (),
) -> _T | None:
    """Read one table. A disabled one gives `None` unchecked, so its secrets may be withdrawn.

    `shared` are keys of every kind, which the caller reads.
    """

    def refusal(*problems: str) -> SettingsError:
        lines = [f"[{section}.{name}] {problem}" for problem in problems]
        return SettingsError("\n".join([*lines, f"See {_PAGES[section]}."]))

    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise refusal("name: use up to 100 letters, digits, _, - and .")
    if not isinstance(table, dict):
        raise refusal("must be a table")
    keys = {key: value for key, value in table.items() if key not in shared}
    enabled = keys.pop("enabled", True)
    if not isinstance(enabled, bool):
        raise refusal("enabled: must be true or false, without quotes")
    if not enabled:
        return None
    kind = keys.get("kind")
    if not isinstance(kind, str) or kind not in kinds:
        raise refusal("kind: must be one of " + ", ".join(f'"{known}"' for known in kinds))
    try:
        return kinds[kind].model_validate(keys)
    except ValidationError as error:
        raise refusal(*(_explain(each, kinds[kind], shared) for each in error.errors())) from None


def team_of(section: str, name: str, table: Mapping[str, object]) -> teams.Team:
    """The rubrics that a table's key `rubrics` limits it to."""
    given = table.get("rubrics")
    try:
        return teams.parse(_RUBRICS.validate_python(given))
    except ValidationError:
        problem = 'must be a list of names or patterns, such as ["hiring-*"]'
    except InputError as error:
        problem = str(error)
    raise SettingsError(f"[{section}.{name}] rubrics: {problem}\nSee {_PAGES[section]}.")


def _explain(problem: ErrorDetails, model: type[Table], shared: tuple[str, ...]) -> str:
    key = ".".join(str(part) for part in problem["loc"] if part not in ("<text>", "<secret>"))
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    if problem["type"] == "missing":
        hint = fields[key].description if key in fields else None
        return f"{key}: is required" + (f"; {hint}" if hint else "")
    if problem["type"] == "extra_forbidden":
        known = ["enabled", *shared, *fields] if len(problem["loc"]) == 1 else FromEnv.model_fields
        return f"{key}: no such key; the keys are {', '.join(sorted(known))}"
    message = problem["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message
