"""Runs the entailment and embedding models, and never computes the same thing twice."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from onrecord.assessors.base import ModelError
from onrecord.assessors.local import download
from onrecord.settings import Settings

Floats = NDArray[np.floating[Any]]
Pair = tuple[str, str]
"""A premise and a hypothesis."""
_Input = TypeVar("_Input", str, Pair)

_MAX_TOKENS = 256  # The graph's position table covers no more.
_BATCH_TOKENS = 768
_REMEMBERED = 30_000  # About 50 MB.


class Models:
    """Thread-safe. Results are kept by digest, in `scores` if given: numbers, and no text."""

    def __init__(
        self, settings: Settings, scores: MutableMapping[str, bytes] | None = None
    ) -> None:
        self._settings = settings
        self._scores = scores
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        # One batch already uses every core, and a second would only double the memory.
        self._lock = threading.Lock()
        self.computed = 0
        """How many inputs have gone through either model."""

    def entail(self, pairs: Sequence[Pair]) -> Floats:
        """For each pair, the log odds that the premise entails the hypothesis."""
        return self.read(pairs)[:, 0]

    def read(self, pairs: Sequence[Pair]) -> Floats:
        """For each pair, those log odds and then the model's last hidden state."""
        folder = download.entailment_folder(self._settings)
        return self._recall(folder.name, pairs, lambda new: self._entailment.run(new))

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        folder = download.embedding_folder()
        return self._recall(folder.name, texts, lambda new: self._embedding.run(new))

    def _recall(
        self,
        model: str,
        inputs: Sequence[_Input],
        compute: Callable[[list[_Input]], Iterator[tuple[int, Floats]]],
    ) -> Floats:
        if not inputs:
            return np.zeros((0, 1), np.float32)
        keys = [hashlib.sha256(ascii((model, each)).encode()).hexdigest() for each in inputs]
        store = self._recent if self._scores is None else self._scores
        with self._lock:
            found = {key: value for key in keys if (value := store.get(key)) is not None}
            new = {key: each for key, each in zip(keys, inputs, strict=True) if key not in found}
            order = list(new)
            for index, row in compute(list(new.values())) if new else ():
                found[order[index]] = store[order[index]] = row.astype("<f2").tobytes()
                self.computed += 1
            if self._scores is None:
                for key in found:
                    self._recent.move_to_end(key)
                while len(self._recent) > _REMEMBERED:
                    self._recent.popitem(last=False)
        return np.array([np.frombuffer(found[key], "<f2") for key in keys], np.float32)

    @cached_property
    def _entailment(self) -> "_Entailment":
        download.prepare(self._settings)
        return _Entailment(download.entailment_folder(self._settings))

    @cached_property
    def _embedding(self) -> "_Embedding":
        download.prepare(self._settings)
        return _Embedding(download.embedding_folder())


class _Network:
    def __init__(self, folder: Path) -> None:
        try:
            self._load(folder)
        except Exception as error:  # Neither library has a narrower base class.
            raise ModelError(
                "rejected",
                f"the local model in {folder} cannot be loaded ({type(error).__name__}). "
                "Delete that folder, and it will be made again.",
            ) from None

    def _load(self, folder: Path) -> None:
        # The runtime reports to its vendor by default, and reads this once, as it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.enable_mem_pattern = False
        # Spinning threads would take the cores from the worker and the embedded servers.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        # Evidence that spells "[SEP]" is text, and must not end the premise.
        self._tokenizer.encode_special_tokens = True

    def run(self, inputs: Sequence[str | Pair]) -> Iterator[tuple[int, Floats]]:
        """Each input's index and result. Inputs of like length share a batch, to spare padding."""
        encoded = [self._encode(each) for each in inputs]
        waiting = sorted(range(len(encoded)), key=lambda index: len(encoded[index]))
        while waiting:
            batch = [waiting.pop()]
            longest = len(encoded[batch[0]])
            while (
                waiting
                and (len(batch) + 1) * longest <= _BATCH_TOKENS
                and len(encoded[waiting[-1]]) >= 0.85 * longest
            ):
                batch.append(waiting.pop())
            ids, mask = np.zeros((2, len(batch), longest), np.int64)
            for row, index in enumerate(batch):
                ids[row, : len(encoded[index])] = encoded[index].ids
                mask[row, : len(encoded[index])] = 1
            yield from zip(batch, self._forward(ids, mask), strict=True)

    def _encode(self, text: str | Pair) -> Encoding:
        if isinstance(text, str):
            return self._tokenizer.encode(_encodable(text))
        return self._tokenizer.encode(_encodable(text[0]), _encodable(text[1]))

    def _forward(self, ids: NDArray[np.int64], mask: NDArray[np.int64]) -> Floats:
        raise NotImplementedError


class _Entailment(_Network):
    def _load(self, folder: Path) -> None:
        super()._load(folder)
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._heads = self._session.get_inputs()[-1].shape[1]

    def _forward(self, ids: NDArray[np.int64], mask: NDArray[np.int64]) -> Floats:
        batch, tokens = ids.shape
        places = np.arange(tokens)
        distances = places[:, None] - places + tokens - 1
        inputs = {
            "words": self._words[ids].astype(np.float32),
            "mask": (mask - 1).astype(np.float32) * 1e9,
            "offsets": np.arange(1 - tokens, tokens),
            "distances": np.tile(distances, (batch, self._heads, 1, 1)),
        }
        return np.asarray(self._session.run(None, inputs)[0])


class _Embedding(_Network):
    def _forward(self, ids: NDArray[np.int64], mask: NDArray[np.int64]) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        total = (self._session.run(None, inputs)[0] * mask[:, :, None]).sum(1)
        return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))


def _encodable(text: str) -> str:
    """Without lone surrogates, which the tokenizer refuses."""
    return text.encode(errors="replace").decode()
