"""Where a provider's calls go and with which key, from that provider's usual variables."""

import os
from urllib.parse import urlsplit

from onrecord.assessors.providers import PROVIDERS, Provider
from onrecord.errors import SettingsError

_HOSTS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com"}
_AZURE = (".azure.com", ".azure.us", ".azure.cn")
_KEYS = {"openai": ("OPENAI_API_KEY",), "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")}
# One of each group must be set. The clouds' own identities can be checked only by making a call.
_CLOUDS: dict[str, list[tuple[str, ...]]] = {
    "azure": [("AZURE_OPENAI_ENDPOINT",), ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")],
    "bedrock": [("AWS_REGION", "AWS_DEFAULT_REGION")],
    "vertex": [("ANTHROPIC_VERTEX_PROJECT_ID",), ("CLOUD_ML_REGION",)],
}


def check_credentials(provider: Provider) -> None:
    if provider in _CLOUDS:
        if unset := [" or ".join(names) for names in _CLOUDS[provider] if not variable(*names)]:
            raise SettingsError(f"{provider} models need {', and '.join(unset)} to be set.")
        return
    key = api_key(provider)
    if not uses_own_server(provider) and not key:
        raise SettingsError(
            f"{provider} models need an API key. Set {_KEYS[provider][0]}, or set "
            f"{provider.upper()}_BASE_URL to a compatible server, or use the model `local`."
        )
    if key and not (key.isascii() and key.isprintable()):
        raise SettingsError(f"{_KEYS[provider][0]} has characters that no key has. Copy it again.")


def api_key(provider: Provider) -> str | None:
    return variable(*_KEYS[provider])


def variable(*names: str) -> str | None:
    """The first that is set, and not blank."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def base_url(provider: Provider) -> str | None:
    return variable(f"{provider.upper()}_BASE_URL")


def server(provider: str) -> str:
    """What tells two servers of one provider apart. Empty for its usual one, or no provider."""
    if provider not in PROVIDERS:
        return ""
    return variable(PROVIDERS[provider].address) or ""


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


def is_azure_openai() -> bool:
    """Azure serves other makers' models too, under other paths and with other parameters."""
    parts = urlsplit(base_url("openai") or "")
    return (parts.hostname or "").endswith(_AZURE) and parts.path.startswith("/openai")
