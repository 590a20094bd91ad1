"""Fetches and converts the local assessor's three models, once. After that nothing is fetched."""

import hashlib
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from onrecord.assessors.base import ModelError
from onrecord.settings import Settings, cache_folder

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
ANSWERING_MODEL = "deepset/tinyroberta-squad2"
_LAYOUT = 2
"""Raised when the converted files change, so that old ones are never loaded."""


def prepare(settings: Settings) -> None:
    """Makes the models ready, with progress on stderr. Processes may call it at the same time."""
    _provide(settings.local_model, entailment_folder(settings), _make_entailment)
    _provide(EMBEDDING_MODEL, embedding_folder(), _make_embedding)
    _provide(ANSWERING_MODEL, answering_folder(), _make_answering)


def is_prepared(settings: Settings) -> bool:
    folders = (entailment_folder(settings), embedding_folder(), answering_folder())
    return all(each.is_dir() for each in folders)


def entailment_folder(settings: Settings) -> Path:
    return _folder(settings.local_model, _LAYOUT)


def embedding_folder() -> Path:
    return _folder(EMBEDDING_MODEL, 1)


def answering_folder() -> Path:
    return _folder(ANSWERING_MODEL, 1)


def _folder(model: str, layout: int) -> Path:
    identity = model
    if (weights := Path(model).expanduser() / "model.safetensors").is_file():
        stat = weights.stat()
        identity = f"{weights.resolve()} {stat.st_size} {stat.st_mtime_ns}"
    digest = hashlib.sha256(f"{layout} {identity}".encode()).hexdigest()[:12]
    label = re.sub(r"[^\w.-]", "-", Path(model).name)[:60]
    return cache_folder() / "models" / f"{label}-{digest}"


def _provide(model: str, folder: Path, make: Callable[[str, Path], None]) -> None:
    if folder.is_dir():
        return
    from filelock import FileLock

    # The folder gets its name last, so an interrupted attempt is never taken for a model.
    draft = folder.with_name(f"{folder.name}.part")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if folder.is_dir():
                return
            print(f"Preparing the local model {model}. This happens once.", file=sys.stderr)
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            make(model, draft)
            draft.rename(folder)
    except OSError as error:
        raise ModelError(
            "rejected",
            f'the local model "{model}" cannot be stored in {folder.parent}: {error.strerror}. '
            "The models need 1.5 GB in the user's cache folder, which XDG_CACHE_HOME moves.",
        ) from None


def _make_entailment(model: str, target: Path) -> None:
    from safetensors import SafetensorError

    from onrecord.assessors.local.graph import convert

    source = _fetch(model, "config.json", "tokenizer.json", "model.safetensors")
    try:
        convert(source, target)
    except (ValueError, TypeError, KeyError, SafetensorError) as error:
        raise ModelError(
            "rejected",
            f'the local model "{model}" cannot be used: {error}. '
            "Set ONRECORD_LOCAL_MODEL to a DeBERTa-v3 entailment model, or unset it.",
        ) from None
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _make_embedding(model: str, target: Path) -> None:
    source = _fetch(model, "tokenizer.json", "onnx/model.onnx")
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    shutil.copyfile(source / "onnx/model.onnx", target / "model.onnx")


def _make_answering(model: str, target: Path) -> None:
    from onrecord.assessors.local.answering_graph import convert

    source = _fetch(model, "config.json", "tokenizer.json", "model.safetensors")
    convert(source, target)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _fetch(model: str, *files: str) -> Path:
    """Where the model's files are: the folder named, or a download of `NAME[@REVISION]`."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _download(model, files)
    if absent := [name for name in files if not (folder / name).is_file()]:
        raise ModelError(
            "rejected",
            f'the local model "{model}" has no {absent[0]}. It needs {", ".join(files)}.',
        )
    return folder


def _download(model: str, files: tuple[str, ...]) -> Path:
    import httpx2
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    constants.HF_HUB_DISABLE_TELEMETRY = True
    name, _, revision = model.partition("@")
    try:
        return Path(snapshot_download(name, revision=revision or None, allow_patterns=list(files)))
    except (HFValidationError, httpx2.HTTPError, OSError) as error:
        # The client reports most refusals as "not in the cache", with the real cause behind.
        if isinstance(error, HFValidationError) or any(
            isinstance(each, HfHubHTTPError) and each.response.status_code in (401, 403, 404)
            for each in (error, error.__cause__)
        ):
            raise ModelError(
                "rejected",
                f'the local model "{model}" is neither a folder nor a model that the hub serves. '
                "Correct ONRECORD_LOCAL_MODEL, or unset it.",
            ) from None
        raise ModelError(
            "unreachable",
            f'the local model "{model}" could not be downloaded ({type(error).__name__}). Check '
            f"the network and the free disk space, or copy {cache_folder() / 'models'} from a "
            "machine that has it.",
        ) from None
