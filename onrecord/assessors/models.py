"""From a model's name to its assessor. Only the library that the name calls for is imported."""

import os
from typing import Literal, assert_never
from urllib.parse import urlsplit

from onrecord.assessors.base import Assessor
from onrecord.errors import InputError, SettingsError
from onrecord.settings import Settings

Provider = Literal["openai", "anthropic"]

_HOSTS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com"}
_KEYS = {"openai": ("OPENAI_API_KEY",), "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")}


def assessor_for(model: str, settings: Settings) -> Assessor:
    """Needs no API key until the first call. Keep the result: it holds connections or weights."""
    provider, name = _split(model)
    match provider:
        case "local":
            from onrecord.assessors.local.assessor import LocalAssessor

            return LocalAssessor(settings, calibration=name or None)
        case "openai":
            from onrecord.assessors.openai import OpenAITransport
            from onrecord.assessors.provider import ProviderAssessor

            return ProviderAssessor(model, settings, OpenAITransport(settings))
        case "anthropic":
            from onrecord.assessors.anthropic import AnthropicTransport
            from onrecord.assessors.provider import ProviderAssessor

            return ProviderAssessor(model, settings, AnthropicTransport(settings))
        case _:
            assert_never(provider)


def check_model(model: str, settings: Settings, *, credentials: bool) -> None:
    """Refuse a bad name and, with `credentials`, a model that this process could not use."""
    provider, name = _split(model)
    if not credentials:
        return
    if provider != "local":
        check_credentials(provider)
    elif name:
        from onrecord.assessors.local.calibration import Calibration

        Calibration.load(name, settings).check_fits(settings)


def check_credentials(provider: Provider) -> None:
    key = api_key(provider)
    if not uses_own_server(provider) and not key:
        raise SettingsError(
            f"{provider} models need an API key. Set {_KEYS[provider][0]}, or set "
            f"{provider.upper()}_BASE_URL to a compatible server, or use the model `local`."
        )
    if key and not (key.isascii() and key.isprintable()):
        raise SettingsError(f"{_KEYS[provider][0]} has characters that no key has. Copy it again.")


def api_key(provider: Provider) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in _KEYS[provider])), None)


def base_url(provider: Provider) -> str | None:
    return os.environ.get(f"{provider.upper()}_BASE_URL", "").strip() or None


def uses_own_server(provider: Provider) -> bool:
    """Whether calls go to a compatible server or a gateway, and not to the provider itself."""
    if (url := base_url(provider)) is None:
        return False
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.scheme in ("http", "https") and parts.port != 0 else None
    except ValueError:
        host = None
    if not host:
        raise SettingsError(
            f"{provider.upper()}_BASE_URL is not a web address. "
            "It needs a scheme and a host, as in http://localhost:11434/v1."
        )
    return not f".{host}".endswith(f".{_HOSTS[provider]}")


def _split(model: str) -> tuple[Literal["local"] | Provider, str]:
    provider, colon, name = model.partition(":")
    if name == name.strip() and name.isprintable():
        if provider == "local" and (name or not colon):
            return "local", name
        if provider == "openai" and name:
            return "openai", name
        if provider == "anthropic" and name:
            return "anthropic", name
    raise InputError(
        f"{model!r} is not a model's name. Use local, openai:NAME or anthropic:NAME. "
        "For Ollama, vLLM or llama.cpp, use openai:NAME and set OPENAI_BASE_URL."
    )
