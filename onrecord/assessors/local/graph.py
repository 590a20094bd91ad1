"""Converts a DeBERTa-v3 classifier from safetensors to ONNX, so that it runs without torch.

The graph takes word vectors, not token ids. The vocabulary is half of the model, and a request
touches few of its rows, so it stays in a memory-mapped file beside the graph. The encoder's weights
are rounded to eight bits, which makes it faster and a quarter of the size.
"""

import hashlib
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

MAX_TOKENS = 256
DEPTHS = (8 / 12, 10 / 12, 11 / 12)
"""How far up the encoder its states are read. The last layer keeps little but the verdict."""
_BLOCK = 128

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


class _Builder:
    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = weights
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"] // self._heads
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build(self, entailment: int) -> onnx.ModelProto:
        """Gives the log odds of entailment, the last hidden state, and the pooled inner states.

        `mask` is 0, or very negative for padding. Each row of `pools` weighs the tokens for a mean.
        For n tokens, `offsets` lists the 2n-1 values of query position minus key position, and
        `distances[query, key]` indexes into that list.
        """
        op = self._op
        mask = op("Unsqueeze", "mask", _ints(1, 2))
        rows = op("Gather", self._buckets(), op("Add", "offsets", _ints(MAX_TOKENS - 1)))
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
            attended = self._by_rows(context, f"{name}.attention.output.dense")
            hidden = self._norm(op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
            inner = self._gelu(self._by_rows(hidden, f"{name}.intermediate.dense"))
            outer = self._by_blocks(inner, f"{name}.output.dense")
            hidden = self._norm(op("Add", outer, hidden), f"{name}.output.LayerNorm")
        logits = self._dense(self._gelu(self._dense(hidden, "pooler.dense")), "classifier")
        others = [each for each in range(len(self._config["id2label"])) if each != entailment]
        odds = op(
            "Sub",
            op("Gather", logits, _ints(entailment), axis=1),
            op("ReduceLogSumExp", op("Gather", logits, _ints(*others), axis=1), _ints(1)),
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
        outputs = [value(reading, real, ["batch", "numbers"])]
        graph = helper.make_graph(self._nodes, "entailment", inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _attend(self, hidden: str, name: str, mask: str, rows: str) -> str:
        """Disentangled attention: content to content, content to position, position to content."""
        op = self._op
        query, key, value = (
            op(
                "Transpose",
                op("Reshape", self._by_rows(hidden, f"{name}.{part}_proj"), self._split),
                perm=[0, 2, 1, 3],
            )
            for part in ("query", "key", "value")
        )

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
        scaled = op("Mul", scores, np.array(1 / math.sqrt(3 * self._width), np.float32))
        context = op("MatMul", op("Softmax", op("Add", scaled, mask), axis=-1), value)
        return op("Reshape", op("Transpose", context, perm=[0, 2, 1, 3]), _ints(0, 0, -1))

    @property
    def _split(self) -> NDArray[np.int64]:
        return _ints(0, 0, self._heads, self._width)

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

    def _by_rows(self, value: str, name: str) -> str:
        """A dense layer in eight bits, with a scale for each token.

        The runtime's own scaling covers a whole batch, so a result would depend on its neighbours.
        """
        op, one, middle = self._op, np.array(1, np.float32), np.array(128, np.uint8)
        weights, scales = _rounded(self._weight(f"{name}.weight"))
        peak = op("ReduceMax", op("Abs", value), _ints(-1))
        step = op("Div", peak, np.array(127, np.float32))
        tokens = op("QuantizeLinear", op("Div", value, step), one, middle)
        product = op(
            "MatMulIntegerToFloat", tokens, weights.T, one, scales, middle, domain="com.microsoft"
        )
        return op("Add", op("Mul", product, step), self._weight(f"{name}.bias"))

    def _by_blocks(self, value: str, name: str) -> str:
        """The same with a scale for each block of inputs: slower, but it survives huge outliers."""
        full = self._weight(f"{name}.weight")
        outputs, inputs = full.shape
        padded = np.pad(full, [(0, 0), (0, -inputs % _BLOCK)])
        weights, scales = _rounded(padded.reshape(outputs, -1, _BLOCK))
        product = self._op(
            "MatMulNBits",
            value,
            (weights.astype(np.int16) + 128).astype(np.uint8),
            scales,
            K=inputs,
            N=outputs,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,
            domain="com.microsoft",
        )
        return self._op("Add", product, self._weight(f"{name}.bias"))

    def _dense(self, value: str, name: str) -> str:
        product = self._op("MatMul", value, self._weight(f"{name}.weight").T)
        return self._op("Add", product, self._weight(f"{name}.bias"))

    def _norm(self, value: str, name: str) -> str:
        scale, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        epsilon = self._config["layer_norm_eps"]
        return self._op("LayerNormalization", value, scale, bias, epsilon=epsilon)

    def _gelu(self, value: str) -> str:
        return self._op("Gelu", value, domain="com.microsoft")

    def _weight(self, name: str) -> NDArray[np.float32]:
        if name not in self._weights:
            raise ValueError(f"its weights lack {name}")
        return self._weights[name].astype(np.float32)

    def _op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = []
        for each in inputs:
            if not isinstance(each, str):
                self._constants.append(numpy_helper.from_array(each, f"c{len(self._constants)}"))
            names.append(each if isinstance(each, str) else self._constants[-1].name)
        output = f"v{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output


def _rounded(weights: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and the scale of each row of them."""
    scales = np.maximum(np.abs(weights).max(-1) / 127, 1e-12).astype(np.float32)
    return np.round(weights / scales[..., None]).astype(np.int8), scales


def _ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
