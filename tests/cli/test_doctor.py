import json
import secrets
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from typer.testing import CliRunner

from onrecord.cli import app
from onrecord.errors import InputError
from onrecord.record.aws import s3_client
from onrecord.workers.diagnosis.checks import CHECKS, diagnose
from onrecord.workers.stack.ports import choose_ports
from onrecord.workers.stack.programs import TEMPORAL, install
from tests.support import providers
from tests.support.cases import ScriptedAssessor, eventually, own_queue, running_worker
from tests.support.processes import variables


@pytest.fixture
def use(deployment, monkeypatch, tmp_path):
    """Sets the variables of the session's deployment, with a hosted model and these changes."""
    with providers.ProviderServer() as provider:

        def use(**changes):
            settings = own_queue(deployment, **{"home": tmp_path, "model": "openai:x", **changes})
            for name, value in (variables(settings) | provider.environment).items():
                if name not in ("ONRECORD_TOOLS", "ONRECORD_CHANNELS"):
                    monkeypatch.setenv(name, value)
            return settings

        use.provider = provider
        yield use


def new_names():
    name = f"new-{secrets.token_hex(4)}"
    return {"bucket": name, "key_bucket": f"{name}-keys", "temporal_namespace": name}


def having(status, findings):
    return {name for name, found in findings.items() if found.status == status}


def doctor(*arguments):
    result = CliRunner().invoke(app, ["doctor", *arguments], catch_exceptions=False)
    return result.exit_code, result.stdout


async def test_fix_makes_an_empty_deployment_work_and_only_fix_creates_anything(use):
    settings = use(**new_names())
    before = await diagnose()
    assert having("failed", before) == {"namespace", "bucket", "key-bucket"}
    assert all("--fix" in before[name].fix for name in having("failed", before))
    assert await diagnose() == before

    after = await diagnose(fix=True)
    created = {"namespace", "search-attributes", "bucket", "key-bucket", "keyring"}
    assert (having("fixed", after), having("failed", after)) == (created, {"worker"})

    async with running_worker(settings, ScriptedAssessor()):
        again = await diagnose(fix=True, wait=60)
    assert having("ok", again) == set(CHECKS) - {"database"}
    assert "SQLite" in again["database"].detail
    assert not use.provider.calls


async def test_what_cannot_be_changed_safely_is_reported_and_left(use):
    settings = use(**new_names())
    s3, namespace = s3_client(settings), settings.temporal_namespace
    s3.create_bucket(Bucket=settings.bucket)
    s3.create_bucket(Bucket=settings.key_bucket, ObjectLockEnabledForBucket=True)

    async def operate(*words):
        where = ["--address", settings.temporal_address, "--namespace", namespace]
        return subprocess.run([install(TEMPORAL), "operator", *words, *where]).returncode == 0

    assert await operate("namespace", "create", "--retention", "3d")
    attribute = ("search-attribute", "create", "--name", "OnrecordStatus", "--type", "Int")
    await eventually(lambda: operate(*attribute))

    found = await diagnose(fix=True, skip=["worker"])
    assert having("failed", found) == {"bucket", "key-bucket", "search-attributes"}
    assert "does not have Object Lock" in found["bucket"].detail
    assert "versioned" in found["key-bucket"].detail
    assert found["search-attributes"].detail == "Not keywords: OnrecordStatus."
    assert (found["retention"].status, "3 days" in found["retention"].detail) == ("warning", True)
    assert found["keyring"].detail == "It needs bucket first."


async def test_another_master_key_and_a_newer_schema_fail(use, monkeypatch, tmp_path):
    use()
    assert not having("failed", await diagnose(fix=True, skip=["worker"]))
    monkeypatch.delenv("ONRECORD_MASTER_KEY_FILE")
    monkeypatch.setenv("ONRECORD_MASTER_KEY", secrets.token_hex(32))
    with closing(sqlite3.connect(tmp_path / "catalog.db")) as database, database:
        database.execute("UPDATE catalog_version SET version_num = '9999'")
    found = await diagnose(skip=["worker"])
    assert having("failed", found) == {"keyring", "database"}
    assert "does not open the keyring" in found["keyring"].detail
    assert "from a newer onrecord" in found["database"].detail


def test_everything_that_is_wrong_is_reported_at_once_without_secrets(use, monkeypatch, tmp_path):
    closed = choose_ports(["closed"])["closed"]
    use(temporal_address=f"127.0.0.1:{closed}", s3_endpoint="not a url", model="anthropic:x")
    for name in ("ONRECORD_MASTER_KEY_FILE", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("ONRECORD_MASTER_KEY", "hunter2")
    monkeypatch.setenv("ONRECORD_DATABASE_URL", f"postgresql://me:hunter2@127.0.0.1:{closed}/x")
    monkeypatch.setenv("ONRECORD_LOCKMODE", "GOVERNANCE")
    (tmp_path / "config.toml").write_text('[tools.crm]\nkind = "ftp"\n[channels.ops]\nkind = 1\n')

    status, output = doctor("--json")
    report = json.loads(output)
    assert (status, report["ok"], tuple(report["checks"])) == (1, False, CHECKS)
    failures = {name: c for name, c in report["checks"].items() if c["status"] == "failed"}
    assert set(failures) == {
        *("temporal", "bucket", "key-bucket", "master-key"),
        *("database", "tools", "channels", "model"),
    }
    assert all(each["fix"] for each in failures.values())
    assert report["checks"]["settings"]["fix"] == "Did you mean ONRECORD_LOCK_MODE?"
    assert "cannot be reached (Connection refused)" in failures["temporal"]["detail"]
    assert "hunter2" not in output


@pytest.mark.parametrize("name", ["ONRECORD_LOCK_MODE", "ONRECORD_PRICES", "TEMPORAL_ADDRESS"])
def test_settings_that_cannot_be_used_are_a_finding(name, monkeypatch):
    monkeypatch.setenv(name, "[red]")
    status, output = doctor("--skip", "model")
    assert status == 1
    assert output.split()[:2] == ["failed", "settings"]
    assert "Fix: " in output


async def test_a_tool_that_its_server_does_not_offer_fails(use, tmp_path):
    use()
    command = json.dumps([sys.executable, "-IS", "-c", ""])
    (tmp_path / "config.toml").write_text(
        f'[tools.crm]\nkind = "mcp"\ncommand = {command}\nirreversible = false\n'
        "[tools.old]\nenabled = false\n"
    )
    found = await diagnose(skip=["temporal", "bucket", "key-bucket"])
    assert found["tools"].detail == "Not offered by their servers: crm."


@pytest.mark.parametrize(
    ("step", "status", "words"),
    [
        (providers.keyword_model(), "ok", "answered in"),
        (providers.bad_key(), "failed", "OPENAI_API_KEY"),
        (providers.rubbish(), "failed", "malformed"),
    ],
)
async def test_the_model_is_called_once_when_asked(use, step, status, words):
    use()
    use.provider.script.append(step)
    found = (await diagnose(call_model=True, skip=["temporal", "bucket", "key-bucket"]))["model"]
    assert (found.status, words in found.detail, len(use.provider.calls)) == (status, True, 1)


def test_missing_weights_are_a_warning_and_nothing_is_downloaded(use, tmp_path):
    use(model="local", local_model=str(tmp_path / "weights"))
    status, output = doctor("--json", "--skip", "worker")
    assert (status, json.loads(output)["checks"]["model"]["status"]) == (0, "warning")


async def test_an_unknown_check_cannot_be_skipped():
    with pytest.raises(InputError, match="the checks are temporal"):
        await diagnose(skip=["workers"])
