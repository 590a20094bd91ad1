"""Builds the slim distribution from the full one's package and list of libraries."""

import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement

_HERE = Path(__file__).parent
# A source distribution has no folder above it, so it carries a copy of what is needed from there.
_FULL = _HERE / "full" if (_HERE / "full").is_dir() else _HERE.parent


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full, extras = _read("pyproject.toml")["project"], _read("onrecord/extras.toml")
        listed = {Requirement(each).name: each for each in full["dependencies"]}

        def needs(extra: str) -> list[str]:
            inherited = (each for other in extras[extra].get("with", ()) for each in needs(other))
            return [*(listed[name] for name in extras[extra]["needs"]), *inherited]

        optional = {extra: needs(extra) for extra in extras}
        left_out = sorted({each for group in optional.values() for each in group})
        ocr = [*full["optional-dependencies"]["ocr"], *optional["documents"], listed["onnxruntime"]]
        metadata["dependencies"] = [each for each in listed.values() if each not in left_out]
        metadata["optional-dependencies"] = {**optional, "ocr": ocr, "all": left_out}
        for field in ("description", "requires-python", "scripts", "version"):
            metadata[field] = full[field]


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        wanted = {"onrecord": "onrecord"}
        if self.target_name == "sdist":
            wanted = {name: f"full/{name}" for name in ("onrecord", "pyproject.toml")}
        build_data["force_include"] |= {str(_FULL / name): to for name, to in wanted.items()}


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((_FULL / name).read_text(encoding="utf-8"))
