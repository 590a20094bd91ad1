import subprocess
import sys
from pathlib import Path

import pytest

from onrecord.assessors.local.saved import anchored
from onrecord.assessors.models import assessor_for, check_model
from onrecord.errors import InputError, NotFoundError, SettingsError
from onrecord.settings import Settings

RELEASED = Path(__file__).parents[1] / "released/format-1"
(CALIBRATION,) = (RELEASED / "calibrations").iterdir()
OPENAI_CHAT = {"api": "chat", "limit": "max_completion_tokens"}
COMPATIBLE_CHAT = {"api": "chat", "limit": "max_tokens"}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC"):
        for suffix in ("API_KEY", "AUTH_TOKEN", "BASE_URL"):
            monkeypatch.delenv(f"{provider}_{suffix}", raising=False)
    return Settings(home=tmp_path)


@pytest.mark.parametrize("name", ["", "gpt-6-luna", "ollama:x", "openai:", "local:", "openai: x"])
def test_a_bad_name_is_refused_with_the_forms_that_work(name, settings):
    with pytest.raises(InputError, match="local, openai:NAME or anthropic:NAME"):
        check_model(name, settings, credentials=False)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_provider_needs_its_key_unless_another_server_is_named(provider, settings, monkeypatch):
    model, prefix = f"{provider}:x", provider.upper()
    check_model(model, settings, credentials=False)
    for url in ("", f"https://api.{provider}.com/v1"):
        monkeypatch.setenv(f"{prefix}_BASE_URL", url)
        with pytest.raises(SettingsError, match=f"Set {prefix}_API_KEY"):
            check_model(model, settings, credentials=True)

    monkeypatch.setenv(f"{prefix}_BASE_URL", "localhost:11434")
    with pytest.raises(SettingsError, match="needs a scheme"):
        check_model(model, settings, credentials=True)
    monkeypatch.setenv(f"{prefix}_BASE_URL", "http://localhost:11434")
    check_model(model, settings, credentials=True)


def test_a_calibration_is_checked_only_where_it_will_be_used(settings):
    for name in ("nosuch", "~nobody-at-all/x.json", "x" * 5000):
        check_model(f"local:{name}", settings, credentials=False)
        with pytest.raises(NotFoundError, match="--calibrate-on"):
            check_model(anchored(f"local:{name}", settings), settings, credentials=True)
    with pytest.raises(InputError, match="not a calibration"):
        check_model(f"local:{__file__}", settings, credentials=True)
    with pytest.raises(SettingsError, match="calibrate again"):
        check_model(f"local:{CALIBRATION}", Settings(local_model="other"), credentials=True)


def test_only_a_calibrations_path_is_made_absolute(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in ("ours.json", CALIBRATION.stem):
        (tmp_path / name).touch()
    settings = Settings(home=RELEASED)
    assert anchored("local:ours.json", settings) == f"local:{tmp_path}/ours.json"
    for model in ("local", "local:nosuch", f"local:{CALIBRATION.stem}", "openai:ours.json"):
        assert anchored(model, settings) == model


def test_the_base_url_and_the_name_pick_the_dialect(settings, monkeypatch):
    """Only `setup` runs, which makes no client and no call."""
    for url, name, expected in [
        ("", "gpt-6-luna", {"api": "responses", "cache": "explicit"}),
        ("https://eu.api.openai.com/v1", "gpt-4.1", {"api": "responses", "cache": "implicit"}),
        ("http://localhost:11434/v1", "gpt-oss:20b", COMPATIBLE_CHAT),
        ("http://localhost:4000", "gpt-6-luna", OPENAI_CHAT),
        ("https://fictional.openai.azure.com/openai/v1/", "triage", OPENAI_CHAT),
        ("https://fictional.services.ai.azure.com/openai/v1/", "triage", OPENAI_CHAT),
        ("https://fictional.services.ai.azure.com/models", "triage", COMPATIBLE_CHAT),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini", COMPATIBLE_CHAT),
    ]:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        setup = assessor_for(f"openai:{name}", settings).setup()
        assert setup.settings == {"max_output_tokens": 16_000, **expected}


def test_a_small_context_leaves_room_for_both_evidence_and_output(settings):
    setup = assessor_for("openai:x", settings.model_copy(update={"context_tokens": 8192})).setup()
    assert 4000 < setup.room < 2.5 * (8192 - 2000 - setup.settings["max_output_tokens"])


def test_local_and_checking_a_name_load_no_provider_sdk_or_runtime(tmp_path):
    script = f"""
import sys
from onrecord.assessors.models import assessor_for, check_model
from onrecord.settings import Settings
settings = Settings(home={str(tmp_path)!r})
check_model("anthropic:x", settings, credentials=False)
check_model("local", settings, credentials=True)
check_model({f"local:{CALIBRATION}"!r}, settings, credentials=True)
slow = {{"openai", "anthropic", "onnxruntime", "sklearn"}}
print(assessor_for("local", settings).setup().model, slow & set(sys.modules))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.split() == ["local", "set()"], run.stderr
