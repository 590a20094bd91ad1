"""From a model's name to its assessor. Only the library that the name calls for is imported."""

from typing import Literal, assert_never

from onrecord.assessors.base import Assessor
from onrecord.assessors.endpoints import Provider, check_credentials
from onrecord.errors import InputError
from onrecord.settings import Settings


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
