"""From a model's name to its assessor. Only the library that the name calls for is imported."""

from typing import cast

from onrecord import extras
from onrecord.assessors.base import Assessor
from onrecord.assessors.endpoints import check_credentials
from onrecord.assessors.providers import CUSTOM, PROVIDERS, Provider
from onrecord.errors import InputError
from onrecord.settings import Settings


def assessor_for(model: str, settings: Settings) -> Assessor:
    """Needs no API key until the first call. Keep the result: it holds connections or weights."""
    provider, name = _split(model)
    if provider == CUSTOM:
        from onrecord.assessors.declared import DeclaredAssessor

        return DeclaredAssessor(name, settings)
    _require_libraries(provider)
    if provider == "local":
        from onrecord.assessors.local.assessor import LocalAssessor

        return LocalAssessor(settings, calibration=name or None)
    from onrecord.assessors.provider import ProviderAssessor

    hosted = cast(Provider, provider)
    if hosted == "openai" or hosted == "azure":
        from onrecord.assessors.openai import OpenAITransport

        return ProviderAssessor(model, settings, OpenAITransport(settings, hosted))
    from onrecord.assessors.anthropic import AnthropicTransport

    return ProviderAssessor(model, settings, AnthropicTransport(settings, hosted))


def check_model(model: str, settings: Settings, *, credentials: bool) -> None:
    """Refuse a bad name and, with `credentials`, a model that this process could not use."""
    provider, name = _split(model)
    if provider == CUSTOM:
        from onrecord.assessors.declared import declaration

        declaration(name, settings)
    elif credentials:
        _require_libraries(provider)
        if provider != "local":
            check_credentials(cast(Provider, provider))
        elif name:
            from onrecord.assessors.local.calibration import Calibration

            Calibration.load(name, settings).check_fits(settings)


def _require_libraries(provider: str) -> None:
    extras.require("local" if provider == "local" else PROVIDERS[provider].extra)


def _split(model: str) -> tuple[str, str]:
    provider, _, name = model.partition(":")
    is_name = name and name == name.strip() and name.isprintable()
    if model == "local" or (is_name and provider in ("local", CUSTOM, *PROVIDERS)):
        return provider, name
    raise InputError(
        f"{model!r} is not a model's name. Use local, openai:NAME or anthropic:NAME; azure:NAME, "
        "bedrock:NAME or vertex:NAME; or custom:NAME for one under [assessors]. "
        "For Ollama, vLLM or llama.cpp, use openai:NAME and set OPENAI_BASE_URL."
    )
