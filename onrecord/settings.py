"""Settings: arguments first, then `ONRECORD_*` variables, then the configuration file."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from onrecord.errors import SettingsError

_Path = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def cache_folder() -> Path:
    """Where downloads go. Nothing in it is data: it can be deleted while no stack is running."""
    return platformdirs.user_cache_path("onrecord")


def _default_home() -> Path:
    return platformdirs.user_data_path("onrecord")


class Settings(BaseSettings):
    """Every field is also a variable: `model` is `ONRECORD_MODEL`. See docs/installing.md."""

    model_config = SettingsConfigDict(
        env_prefix="ONRECORD_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    home: _Path = Field(default_factory=_default_home)
    config: _Path | None = None

    # Models
    model: str = "local"
    local_model: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    openai_api: Literal["auto", "responses", "chat"] = "auto"
    openai_dialect: Literal["auto", "openai", "compatible"] = "auto"
    reasoning_effort: str | None = None
    context_tokens: PositiveInt = 100_000
    max_output_tokens: PositiveInt = 16_000
    model_timeout: PositiveFloat = 180
    requests_per_minute: PositiveFloat | None = None
    prices: dict[str, tuple[float, float]] = {}
    """For each model, what a million input tokens and a million output tokens cost."""

    # Temporal. What is unset here comes from Temporal's own `TEMPORAL_*` variables and file.
    temporal_address: str | None = None
    temporal_namespace: str | None = None
    temporal_ui_url: str | None = None
    task_queue: str = "onrecord"

    # The store. Naming a bucket turns the embedded stack off. What is unset here comes from
    # AWS's own variables and files.
    bucket: str | None = None
    key_bucket: str | None = None
    lock_mode: Literal["COMPLIANCE", "GOVERNANCE"] | None = None
    s3_endpoint: str | None = None
    s3_region: str | None = None
    s3_access_key: str | None = None
    s3_secret_key: SecretStr | None = None

    # The master key: exactly one of these.
    master_key: SecretStr | None = None
    master_key_file: _Path | None = None
    kms_key_id: str | None = None

    database_url: SecretStr | None = None

    # The log of checkpoints
    checkpoint_minutes: NonNegativeInt = 60
    """Zero turns the schedule off."""
    timestamp_url: SecretStr | None = None
    timestamp_certificate: _Path | None = None

    # Intake
    redact: bool = True
    allow_private_urls: bool = False

    # The web server
    web_url: str | None = None
    contact: str | None = None
    """Whom a respondent should write to, to get their record or to contest a decision."""
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str = "openid profile email"
    oidc_name_claim: str | None = None
    oidc_roles_claim: str = "roles"
    oidc_roles: dict[str, list[str]] = Field(default={}, repr=False)
    """For each role, who has it: `ann@example.com`, `@example.com` or `group:NAME`."""
    oidc_rubrics: dict[str, list[str]] = Field(default={}, repr=False)
    """For each rubric's name or pattern, who may reach it. Without any, everybody reaches all."""
    codec_roles: dict[str, list[str]] = Field(default={}, repr=False)
    """Like `oidc_roles`, for tokens that Temporal's UI passes on. Without any, none is accepted."""
    codec_issuer: str = "https://login.tmprl.cloud/"
    codec_jwks_url: str | None = None
    codec_audience: str = "https://saas-api.tmprl.cloud"
    codec_email_claim: str = "https://saas-api.tmprl.cloud/user/email"
    web_requests_per_minute: PositiveInt = 1200
    log_format: Literal["text", "json"] = "text"

    # Tables of the configuration file, each parsed by the package that uses it.
    tools: dict[str, dict[str, Any]] = Field(default={}, repr=False)
    channels: dict[str, dict[str, Any]] = Field(default={}, repr=False)
    assessors: dict[str, dict[str, Any]] = Field(default={}, repr=False)
    targets: dict[str, dict[str, Any]] = Field(default={}, repr=False)

    @property
    def embedded(self) -> bool:
        return self.bucket is None

    @property
    def config_file(self) -> Path:
        return self.config or self.home / "config.toml"

    @classmethod
    def load(cls, **given: Any) -> Self:
        """Like the constructor, but ignores `None` and explains bad values."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            problems = [
                f'setting "{".".join(map(str, problem["loc"]))}": '
                + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
                for problem in error.errors()
            ]
            raise SettingsError("\n".join(problems) + "\nSee docs/installing.md.") from None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        given = init_settings()
        named = given.get("config") or os.environ.get("ONRECORD_CONFIG")
        home = given.get("home") or os.environ.get("ONRECORD_HOME") or _default_home()
        path = Path(named or Path(home) / "config.toml").expanduser()
        table = _read_config(path) if named or path.exists() else {}
        return init_settings, env_settings, InitSettingsSource(settings_cls, table)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SettingsError(f"{path} is not valid UTF-8 TOML: {error}") from None
