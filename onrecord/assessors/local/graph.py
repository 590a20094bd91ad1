"""Converts a DeBERTa-v3 classifier from safetensors to ONNX, so that it runs without torch.

The graph takes word vectors, not token ids. The vocabulary is half of the model, and a request
touches few of its rows, so it stays in a memory-mapped file beside the graph. The encoder's weights
are rounded to eight bits, which makes it faster and a quarter of the size.
"""

import hashlib
import json
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from onrecord.assessors.local.layers import Layers, ints

MAX_TOKENS = 256
DEPTHS = (8 / 12, 10 / 12, 11 / 12)
"""How far up the encoder its states are read. The last layer keeps little but the verdict."""

_ARCHITECTURE = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def convert(source: Path, target: Path) -> None:
    """Writes the graph, its weights and their fingerprint. Raises ValueError for another model."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    differs = any(config.get(key) != value for key, value in _ARCHITECTURE.items())
    if differs or config.get("conv_kernel_size"):
        raise ValueError("it is not a DeBERTa-v3 sequence classifier")
    labels = {name.lower(): int(index) for index, name in config.get("id2label", {}).items()}
    if "entailment" not in labels:
        raise ValueError('it has no label named "entailment"')
    weights = load_file(source / "model.safetensors")
    np.save(target / "words.npy", weights.pop("deberta.embeddings.word_embeddings.weight"))
    model = _Builder(config, weights).build(labels["entailment"])
    onnx.save_model(model, target / "model.onnx", save_as_external_data=True, location="weights")
    fingerprint = hashlib.sha256(weights["pooler.dense.weight"].tobytes()).hexdigest()
    (target / "fingerprint").write_text(fingerprint, encoding="ascii")


class _Builder(Layers):
    def build(self, entailment: int) -> onnx.ModelProto:
        """Gives the log odds of entailment, the last hidden state, and the pooled inner states.

        `mask` is 0, or very negative for padding. Each row of `pools` weighs the tokens for a mean.
        For n tokens, `offsets` lists the 2n-1 values of query position minus key position, and
        `distances[query, key]` indexes into that list.
        """
        op = self._op
        mask = op("Unsqueeze", "mask", ints(1, 2))
        rows = op("Gather", self._buckets(), op("Add", "offsets", ints(MAX_TOKENS - 1)))
        hidden = self._norm("words", "deberta.embeddings.LayerNorm")
        layers = self._config["num_hidden_layers"]
        pooled = []
        for layer in range(layers):
            if layer in {min(round(depth * layers), layers - 1) for depth in DEPTHS}:
                pooled.append(op("Flatten", op("MatMul", "pools", hidden)))
            name = f"deberta.encoder.layer.{layer}"
            context = self._attend(hidden, f"{name}.attention.self", mask, rows)
            if layer == layers - 1:  # Only the first token is classified.
                context, hidden = (op("Gather", x, np.array(0), axis=1) for x in (context, hidden))
            hidden = self._after_attention(context, hidden, name)
        logits = self._dense(self._gelu(self._dense(hidden, "pooler.dense")), "classifier")
        others = [each for each in range(len(self._config["id2label"])) if each != entailment]
        odds = op(
            "Sub",
            op("Gather", logits, ints(entailment), axis=1),
            op("ReduceLogSumExp", op("Gather", logits, ints(*others), axis=1), ints(1)),
        )
        reading = op("Concat", odds, hidden, *pooled, axis=1)
        value, real, whole = helper.make_tensor_value_info, TensorProto.FLOAT, TensorProto.INT64
        inputs = [
            value("words", real, ["batch", "tokens", self._config["hidden_size"]]),
            value("mask", real, ["batch", "tokens"]),
            value("pools", real, ["batch", 2, "tokens"]),
            value("offsets", whole, ["offsets"]),
            value("distances", whole, ["batch", self._heads, "tokens", "tokens"]),
        ]
        return self._model(inputs, value(reading, real, ["batch", "numbers"]))

    def _attend(self, hidden: str, name: str, mask: str, rows: str) -> str:
        """Disentangled attention: content to content, content to position, position to content."""
        op = self._op
        query, key, value = self._by_heads(hidden, name + ".{}_proj")

        def against_positions(content: str, part: str, distances: str) -> str:
            positions = op("Gather", self._positions(f"{name}.{part}_proj"), rows, axis=1)
            scores = op("FusedMatMul", content, positions, transB=1, domain="com.microsoft")
            return op("GatherElements", scores, distances, axis=3)

        swap = {"perm": [0, 1, 3, 2]}
        scores = op(
            "Sum",
            op("FusedMatMul", query, key, transB=1, domain="com.microsoft"),
            against_positions(query, "key", "distances"),
            op(
                "Transpose",
                against_positions(key, "query", op("Transpose", "distances", **swap)),
                **swap,
            ),
        )
        return self._context(scores, 3, mask, value)

    def _buckets(self) -> NDArray[np.int64]:
        """The row of the position table for each offset. Far offsets share rows, on a log scale."""
        span = self._config["position_buckets"]
        near, farthest = span // 2, self._config["max_position_embeddings"] - 1
        offsets = np.arange(1 - MAX_TOKENS, MAX_TOKENS)
        size = np.maximum(np.abs(offsets), near)
        far = np.ceil(np.log(size / near) / np.log(farthest / near) * (near - 1)) + near
        buckets = np.where(np.abs(offsets) <= near, offsets, far * np.sign(offsets))
        return np.asarray(np.clip(buckets + span, 0, 2 * span - 1), np.int64)

    def _positions(self, name: str) -> NDArray[np.float32]:
        """The position table through one projection. No input changes it, so it is done here."""
        table = self._weight("deberta.encoder.rel_embeddings.weight")
        table = table - table.mean(-1, keepdims=True)
        table /= np.sqrt(table.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        table *= self._weight("deberta.encoder.LayerNorm.weight")
        table += self._weight("deberta.encoder.LayerNorm.bias")
        projected = table @ self._weight(f"{name}.weight").T + self._weight(f"{name}.bias")
        return np.asarray(projected.reshape(-1, self._heads, self._width).transpose(1, 0, 2))
