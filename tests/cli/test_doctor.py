import asyncio
import json
import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from onrecord import Client
from onrecord.cli import app
from onrecord.errors import InputError
from onrecord.record import probes
from onrecord.record.aws import Refusal, s3_client
from onrecord.record.bucket import Bucket
from onrecord.workers.diagnosis import catalog
from onrecord.workers.diagnosis.checks import CHECKS, diagnose
from onrecord.workers.stack.ports import choose_ports
from onrecord.workers.stack.programs import TEMPORAL, install
from tests.support import providers
from tests.support.cases import ScriptedAssessor, eventually, own_queue, rubric, running_worker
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
        (providers.say({"verdicts": []}, context=4096), "failed", "read only 4096 tokens"),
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


async def test_a_full_disk_fails_and_one_nearly_full_is_a_warning(use, monkeypatch):
    use()
    usage = shutil.disk_usage(".")
    for free, status in [(90_000_000, "failed"), (600_000_000, "warning")]:
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: usage._replace(free=free))
        assert (await diagnose(skip=CHECKS[2:]))["disk"].status == status


@pytest.mark.parametrize("refusing", ["bucket", "key_bucket"])
async def test_a_store_in_use_that_only_reads_fails(use, monkeypatch, refusing):
    name, put = getattr(use(), refusing), Bucket.put

    def denied(bucket, *arguments, **options):
        if bucket.name == name:
            raise Refusal(f'Bucket "{name}" refused PutObject (AccessDenied).', "AccessDenied")
        return put(bucket, *arguments, **options)

    monkeypatch.setattr(Bucket, "put", denied)
    found = await diagnose(skip=["temporal"])
    assert having("failed", found) == {"writes"}
    assert (name in found["writes"].detail, "kms:" in found["writes"].fix) == (True, True)


async def test_a_trial_write_escapes_the_buckets_long_lock_and_the_next_run_removes_it(
    use, monkeypatch
):
    settings = use(**new_names(), lock_mode="COMPLIANCE")
    s3 = s3_client(settings)
    s3.create_bucket(Bucket=settings.bucket, ObjectLockEnabledForBucket=True)
    s3.create_bucket(Bucket=settings.key_bucket)
    rule = {"DefaultRetention": {"Mode": "COMPLIANCE", "Years": 7}}
    s3.put_object_lock_configuration(
        Bucket=settings.bucket,
        ObjectLockConfiguration={"ObjectLockEnabled": "Enabled", "Rule": rule},
    )
    locked = Bucket(s3, settings.bucket, versioned=True)

    async def writes():
        return (await diagnose(skip=["temporal", "keyring", "database", "model"]))["writes"]

    def denied(bucket, key, version=None):
        if bucket.versioned:
            raise Refusal("no", "AccessDenied")
        delete(bucket, key, version)

    with monkeypatch.context() as patch:
        patch.setattr(probes, "LOCKED_FOR", timedelta(seconds=3))
        patch.setattr(probes, "sweep", lambda _: 0)
        assert (await writes()).status == "ok"
    ((first,),) = locked.versions("")
    assert locked.lock(first.key, first.id).until <= datetime.now(UTC) + timedelta(seconds=3)
    await asyncio.sleep(6.5)

    with monkeypatch.context() as patch:
        delete = Bucket.delete
        patch.setattr(Bucket, "delete", denied)
        assert "s3:DeleteObjectVersion" in (await writes()).fix
    assert (await writes()).status == "ok"
    assert first.key not in list(locked.keys(""))
    assert not any(Bucket(s3, settings.key_bucket, versioned=False).keys(""))


async def test_a_catalog_that_has_lost_the_stores_cases_is_not_ok(use, monkeypatch, tmp_path):
    settings = use(**(new_names() | {"temporal_namespace": use().temporal_namespace}))
    monkeypatch.setattr(catalog, "INDEX_LAG", timedelta(0))
    await diagnose(fix=True, skip=["temporal"])
    async with running_worker(settings, ScriptedAssessor()), await Client.connect(settings) as it:
        case = (await it.start(rubric())).case
        await it.reindex()
    assert (await diagnose(skip=["temporal"]))["index"].status == "ok"

    for file in tmp_path.glob("catalog.db*"):
        file.unlink()
    assert catalog.index(settings, embedded=True).status == "failed"
    found = (await diagnose(fix=True, skip=["temporal"]))["index"]
    assert (found.status, case in found.detail, "reindex" in found.fix) == ("warning", True, True)

    async with await Client.connect(settings) as it:
        await it.reindex()
    assert (await diagnose(skip=["temporal"]))["index"].status == "ok"


async def test_an_unknown_check_cannot_be_skipped():
    with pytest.raises(InputError, match="the checks are disk, temporal"):
        await diagnose(skip=["workers"])
