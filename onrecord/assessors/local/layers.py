"""Builds ONNX graphs from safetensors weights, with dense layers rounded to eight bits."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_BLOCK = 128


class Layers:
    """What the two encoders have in common. Each method names the value that it adds."""

    def __init__(self, config: dict[str, Any], weights: dict[str, NDArray[Any]]) -> None:
        self._config = config
        self._weights = weights
        self._heads: int = config["num_attention_heads"]
        self._width: int = config["hidden_size"] // self._heads
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def _model(
        self, inputs: list[onnx.ValueInfoProto], output: onnx.ValueInfoProto
    ) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def _by_heads(self, hidden: str, name: str) -> tuple[str, ...]:
        """The query, key and value, whose weights are named by filling in `name`."""
        split = ints(0, 0, self._heads, self._width)
        return tuple(
            self._op(
                "Transpose",
                self._op("Reshape", self._by_rows(hidden, name.format(part)), split),
                perm=[0, 2, 1, 3],
            )
            for part in ("query", "key", "value")
        )

    def _context(self, scores: str, terms: int, mask: str, value: str) -> str:
        op = self._op
        scaled = op("Mul", scores, np.array((terms * self._width) ** -0.5, np.float32))
        context = op("MatMul", op("Softmax", op("Add", scaled, mask), axis=-1), value)
        return op("Reshape", op("Transpose", context, perm=[0, 2, 1, 3]), ints(0, 0, -1))

    def _after_attention(self, context: str, hidden: str, name: str) -> str:
        op = self._op
        attended = self._by_rows(context, f"{name}.attention.output.dense")
        hidden = self._norm(op("Add", attended, hidden), f"{name}.attention.output.LayerNorm")
        inner = self._gelu(self._by_rows(hidden, f"{name}.intermediate.dense"))
        outer = self._by_blocks(inner, f"{name}.output.dense")
        return self._norm(op("Add", outer, hidden), f"{name}.output.LayerNorm")

    def _by_rows(self, value: str, name: str) -> str:
        """A dense layer in eight bits, with a scale for each token.

        The runtime's own scaling covers a whole batch, so a result would depend on its neighbours.
        """
        op, one, middle = self._op, np.array(1, np.float32), np.array(128, np.uint8)
        weights, scales = _rounded(self._weight(f"{name}.weight"))
        peak = op("ReduceMax", op("Abs", value), ints(-1))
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


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)
