import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from onrecord.errors import SettingsError, UnavailableError
from onrecord.workers.stack import programs


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "cache_folder", lambda: tmp_path)
    return tmp_path


def downloads(monkeypatch, error=None):
    calls = []

    async def download(program, scratch):
        calls.append(program)
        (scratch / "prefix" / "bin").mkdir(parents=True)
        (scratch / "prefix" / "bin" / program.executable).touch()
        if error:
            raise error
        return scratch / "prefix"

    monkeypatch.setattr(programs, "_download", download)
    return calls


def test_commands_that_install_at_once_download_once(monkeypatch):
    calls = downloads(monkeypatch)
    with ThreadPoolExecutor(4) as threads:
        (path,) = set(threads.map(programs.install, [programs.TEMPORAL] * 4))
    assert path.exists()
    assert len(calls) == 1


def test_a_failed_download_is_explained_and_leaves_nothing(monkeypatch, cache):
    downloads(monkeypatch, RuntimeError("connection refused"))
    with pytest.raises(UnavailableError, match=r"(?s)seaweedfs.*connection refused.*network"):
        programs.install(programs.SEAWEEDFS)
    assert not list(cache.rglob("weed"))


def test_a_half_cleaned_cache_is_repaired(monkeypatch):
    downloads(monkeypatch)
    programs.install(programs.SEAWEEDFS).unlink()
    assert programs.install(programs.SEAWEEDFS).exists()


def test_an_unsupported_platform_is_told_the_alternatives(monkeypatch):
    monkeypatch.setattr(programs.platform, "machine", lambda: "riscv64")
    with pytest.raises(SettingsError, match=r"riscv64.*existing Temporal"):
        programs.install(programs.TEMPORAL)


@pytest.mark.long
@pytest.mark.longest
def test_a_pinned_program_installs_from_conda_forge_and_runs_where_it_is_put():
    version = subprocess.check_output([programs.install(programs.SEAWEEDFS), "version"], text=True)
    assert programs.SEAWEEDFS.version in version
