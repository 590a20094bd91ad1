"""Runs the entailment, embedding and answering models, and never computes the same thing twice."""

import hashlib
import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from onrecord.assessors.base import ModelError
from onrecord.assessors.local import download
from onrecord.settings import Settings

Floats = NDArray[np.floating[Any]]


class Pair(NamedTuple):
    text: str
    hypothesis: str
    asked: str | None = None
    """The question that the text replies to. It is read as part of the premise."""

    @property
    def preamble(self) -> str:
        return f"Question: {self.asked[-_ASKED:]} Reply: " if self.asked else ""


class Focus(NamedTuple):
    """A pair whose inner states are read from only some words of the text."""

    text: str
    hypothesis: str
    start: int
    end: int
    preamble: str = ""


class Query(NamedTuple):
    text: str
    question: str


class Answers(NamedTuple):
    """Where in a text the answering model finds an answer, with a row for each token."""

    spans: NDArray[np.int64]
    scores: Floats
    """For an answer's starting and ending at the token, less those for there being none."""

    def score(self, start: int, end: int) -> float:
        """The log odds of an answer that starts and ends within these characters."""
        within = self.scores[(self.spans[:, 0] < end) & (self.spans[:, 1] > start)]
        return float(within.max(0).sum()) if len(within) else _NO_ANSWER

    def edges(self, start: int, end: int) -> tuple[float, float]:
        """The scores of an answer's starting and ending just where these characters do."""
        within = self.scores[(self.spans[:, 0] < end) & (self.spans[:, 1] > start)]
        return (within[0, 0], within[-1, 1]) if len(within) else (_NO_ANSWER / 2, _NO_ANSWER / 2)

    @property
    def best(self) -> float:
        return self.score(0, self.spans.max(initial=0))


class Readings(NamedTuple):
    """What the entailment model made of some pairs, with a row for each."""

    odds: Floats
    """The log odds that the premise entails the hypothesis."""
    last: Floats
    """The last hidden state of the first token."""
    inner: Floats
    """Mean states of the text and of the hypothesis, from several layers within the encoder."""


_Ints = NDArray[np.int64]
_Input = TypeVar("_Input", str, Pair | Focus, Query)

_MAX_TOKENS = 256  # The graph's position table covers no more.
_BATCH_TOKENS = 768
_ASKED = 240
_NO_ANSWER = -30.0
_REMEMBERED = 12_000  # At most 130 MB.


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
        """How many inputs have gone through a model."""

    def read(self, pairs: Sequence[Pair | Focus]) -> Readings:
        rows = _stacked(self._recall(self.folder.name, pairs, lambda e: self._entailment.run(e)))
        end = 1 + self._entailment.width
        return Readings(rows[:, 0], rows[:, 1:end], rows[:, end:])

    @cached_property
    def folder(self) -> Path:
        """Where the converted entailment model is."""
        download.prepare(self._settings)
        return download.entailment_folder(self._settings)

    @property
    def fingerprint(self) -> str:
        """The same for the same weights, whatever name or folder they came from."""
        return (self.folder / "fingerprint").read_text(encoding="ascii")

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        folder = download.embedding_folder()
        return _stacked(self._recall(folder.name, texts, lambda new: self._embedding.run(new)))

    def answer(self, queries: Sequence[Query]) -> list[Answers]:
        folder = download.answering_folder()
        rows = self._recall(folder.name, queries, lambda new: self._answering.run(new))
        tables = [row.reshape(-1, 4) for row in rows]
        return [Answers(each[:, :2].astype(np.int64), each[:, 2:]) for each in tables]

    def _recall(
        self,
        model: str,
        inputs: Sequence[_Input],
        compute: Callable[[list[_Input]], Iterator[tuple[int, Floats]]],
    ) -> list[Floats]:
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
        return [np.frombuffer(found[key], "<f2").astype(np.float32) for key in keys]

    @cached_property
    def _entailment(self) -> "_Entailment":
        return _Entailment(self.folder)

    @cached_property
    def _embedding(self) -> "_Embedding":
        download.prepare(self._settings)
        return _Embedding(download.embedding_folder())

    @cached_property
    def _answering(self) -> "_Answering":
        download.prepare(self._settings)
        return _Answering(download.answering_folder())


class _Network(Generic[_Input]):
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
        # On x86 without VNNI, sums of eight-bit products overflow unless this is set.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            str(folder / "model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        # Evidence that spells "[SEP]" is text, and must not end the premise.
        self._tokenizer.encode_special_tokens = True

    def run(self, inputs: Sequence[_Input]) -> Iterator[tuple[int, Floats]]:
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
            sources = [(inputs[index], encoded[index]) for index in batch]
            yield from zip(batch, self._forward(ids, mask, sources), strict=True)

    def _encode(self, given: _Input) -> Encoding:
        raise NotImplementedError

    def _forward(
        self, ids: _Ints, mask: _Ints, sources: list[tuple[_Input, Encoding]]
    ) -> Iterable[Floats]:
        raise NotImplementedError


class _Entailment(_Network[Pair | Focus]):
    def _load(self, folder: Path) -> None:
        super()._load(folder)
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._heads = self._session.get_inputs()[-1].shape[1]
        self.width: int = self._words.shape[1]

    def _encode(self, given: Pair | Focus) -> Encoding:
        premise = given.preamble + given.text
        return self._tokenizer.encode(_encodable(premise), _encodable(given.hypothesis))

    def _forward(
        self, ids: _Ints, mask: _Ints, sources: list[tuple[Pair | Focus, Encoding]]
    ) -> Floats:
        batch, tokens = ids.shape
        pools = np.zeros((batch, 2, tokens), np.float32)
        for pool, (pair, encoded) in zip(pools, sources, strict=True):
            first, last = (pair.start, pair.end) if isinstance(pair, Focus) else (0, len(pair.text))
            first, last = (len(pair.preamble) + each for each in (first, last))
            spans = list(zip(encoded.sequence_ids, encoded.offsets, strict=True))
            pool[0, : len(spans)] = [side == 0 and b > first and a < last for side, (a, b) in spans]
            pool[1, : len(spans)] = [side == 1 for side, _ in spans]
        places = np.arange(tokens)
        distances = places[:, None] - places + tokens - 1
        inputs = {
            "words": self._words[ids].astype(np.float32),
            "mask": (mask - 1).astype(np.float32) * 1e9,
            "pools": pools / np.maximum(pools.sum(2, keepdims=True), 1),
            "offsets": np.arange(1 - tokens, tokens),
            "distances": np.tile(distances, (batch, self._heads, 1, 1)),
        }
        return np.asarray(self._session.run(None, inputs)[0])


class _Embedding(_Network[str]):
    def _encode(self, given: str) -> Encoding:
        return self._tokenizer.encode(_encodable(given))

    def _forward(self, ids: _Ints, mask: _Ints, sources: list[tuple[str, Encoding]]) -> Floats:
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        total = (self._session.run(None, inputs)[0] * mask[:, :, None]).sum(1)
        return np.asarray(total / np.linalg.norm(total, axis=1, keepdims=True))


class _Answering(_Network[Query]):
    def _load(self, folder: Path) -> None:
        super()._load(folder)
        self._words = np.load(folder / "words.npy", mmap_mode="r")

    def _encode(self, given: Query) -> Encoding:
        # Offsets are kept in sixteen bits, which count exactly up to 2,048.
        question, text = given.question[-_ASKED:], given.text[:2048]
        return self._tokenizer.encode(_encodable(question), _encodable(text))

    def _forward(
        self, ids: _Ints, mask: _Ints, sources: list[tuple[Query, Encoding]]
    ) -> Iterator[Floats]:
        inputs = {
            "words": self._words[ids].astype(np.float32),
            "mask": (mask - 1).astype(np.float32) * 1e9,
            "places": np.arange(ids.shape[1]),
        }
        for scores, (_, encoded) in zip(self._session.run(None, inputs)[0], sources, strict=True):
            kept = [place for place, side in enumerate(encoded.sequence_ids) if side == 1]
            yield np.c_[np.array(encoded.offsets)[kept], scores[kept] - scores[0]].ravel()


def _stacked(rows: list[Floats]) -> Floats:
    return np.array(rows) if rows else np.zeros((0, 1), np.float32)


def _encodable(text: str) -> str:
    """Without lone surrogates, which the tokenizer refuses."""
    return text.encode(errors="replace").decode()
