"""The providers that a model's name can begin with, and what tells them apart."""

from typing import Literal, NamedTuple

Provider = Literal["openai", "anthropic", "azure", "bedrock", "vertex"]


class Facts(NamedTuple):
    company: str
    """Who gets a respondent's words, as the respondent is told."""
    extra: str
    credentials: str
    address: str
    """The variable that says where calls go."""


PROVIDERS: dict[str, Facts] = {
    "openai": Facts("OpenAI", "openai", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "anthropic": Facts("Anthropic", "anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "azure": Facts("Microsoft Azure", "openai", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "bedrock": Facts("Amazon Web Services", "anthropic", "your AWS identity", "AWS_REGION"),
    "vertex": Facts("Google Cloud", "vertex", "your Google identity", "CLOUD_ML_REGION"),
}
CUSTOM = "custom"
"""Comes before the name of an assessor that the deployment declares."""


def company_of(model: str) -> str | None:
    facts = PROVIDERS.get(model.partition(":")[0])
    return facts.company if facts else None
