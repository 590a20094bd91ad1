"""Converts a RoBERTa model that answers questions with spans, from safetensors to ONNX."""

import json
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors.numpy import load_file

from onrecord.assessors.local.layers import Layers, ints


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    weights = load_file(source / "model.safetensors")
    words = weights.pop("roberta.embeddings.word_embeddings.weight")
    np.save(target / "words.npy", words.astype(np.float16))
    model = _Builder(config, weights).build()
    onnx.save_model(model, target / "model.onnx", save_as_external_data=True, location="weights")


class _Builder(Layers):
    def build(self) -> onnx.ModelProto:
        """For each token, the scores of an answer's starting and ending there."""
        op = self._op
        # Positions are counted from after the id of the padding token.
        places = self._weight("roberta.embeddings.position_embeddings.weight")
        places = places[self._config["pad_token_id"] + 1 :]
        places += self._weight("roberta.embeddings.token_type_embeddings.weight")[0]
        placed = op("Add", "words", op("Gather", places, "places"))
        hidden = self._norm(placed, "roberta.embeddings.LayerNorm")
        mask = op("Unsqueeze", "mask", ints(1, 2))
        for layer in range(self._config["num_hidden_layers"]):
            name = f"roberta.encoder.layer.{layer}"
            query, key, value = self._by_heads(hidden, name + ".attention.self.{}")
            scores = op("FusedMatMul", query, key, transB=1, domain="com.microsoft")
            hidden = self._after_attention(self._context(scores, 1, mask, value), hidden, name)
        info, real = helper.make_tensor_value_info, TensorProto.FLOAT
        inputs = [
            info("words", real, ["batch", "tokens", self._config["hidden_size"]]),
            info("mask", real, ["batch", "tokens"]),
            info("places", TensorProto.INT64, ["tokens"]),
        ]
        scores = self._dense(hidden, "qa_outputs")
        return self._model(inputs, info(scores, real, ["batch", "tokens", 2]))
