"""Conversion and loading, on a tiny model with random weights."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from safetensors.numpy import save_file
from scipy.special import erf, logsumexp, softmax
from tokenizers import Tokenizer, models, pre_tokenizers

from onrecord.assessors.base import ModelError
from onrecord.assessors.local import download
from onrecord.assessors.local.classifiers import Classifiers
from onrecord.assessors.local.models import Models, Pair
from onrecord.settings import Settings

WIDTH, HEADS, SPAN, WORDS = 8, 2, 8, "abcdefg"
CONFIG = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "relative_attention": True,
    "share_att_key": True,
    "type_vocab_size": 0,
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_hidden_layers": 2,
    "position_buckets": SPAN,
    "max_position_embeddings": 32,
    "layer_norm_eps": 1e-7,
    "id2label": {"0": "contradiction", "1": "entailment", "2": "neutral"},
}


def random_weights():
    shapes = {
        "deberta.embeddings.word_embeddings": (len(WORDS), WIDTH),
        "deberta.embeddings.LayerNorm": (WIDTH,),
        "deberta.encoder.rel_embeddings": (2 * SPAN, WIDTH),
        "deberta.encoder.LayerNorm": (WIDTH,),
        "pooler.dense": (WIDTH, WIDTH),
        "classifier": (3, WIDTH),
    }
    for layer in ("deberta.encoder.layer.0", "deberta.encoder.layer.1"):
        for part in ("query", "key", "value"):
            shapes[f"{layer}.attention.self.{part}_proj"] = (WIDTH, WIDTH)
        for part in ("attention.output", "intermediate", "output"):
            shapes[f"{layer}.{part}.dense"] = (WIDTH, WIDTH)
            shapes[f"{layer}.{part}.LayerNorm"] = (WIDTH,)
    random = np.random.default_rng(0)
    return {
        f"{name}.{kind}": random.normal(len(size) == 1 and kind == "weight", 0.4, size).astype("f")
        for name, shape in shapes.items()
        for kind, size in (("weight", shape), ("bias", shape[:1]))
    }


WEIGHTS = random_weights()


def reference(text):
    """The DeBERTa paper's forward pass, one pair of tokens at a time."""

    def dense(x, name):
        return x @ WEIGHTS[f"{name}.weight"].T + WEIGHTS[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * WEIGHTS[f"{name}.LayerNorm.weight"] + WEIGHTS[f"{name}.LayerNorm.bias"]

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def row(offset):
        if abs(offset) > 4:
            offset = np.sign(offset) * (np.ceil(np.log(abs(offset) / 4) / np.log(31 / 4) * 3) + 4)
        return int(offset) + SPAN

    ids = [WORDS.index(word) for word in text.split()]
    x = norm(WEIGHTS["deberta.embeddings.word_embeddings.weight"][ids], "deberta.embeddings")
    places = norm(WEIGHTS["deberta.encoder.rel_embeddings.weight"], "deberta.encoder")
    for layer in ("deberta.encoder.layer.0", "deberta.encoder.layer.1"):
        q, k, v, place_q, place_k = (
            dense(source, f"{layer}.attention.self.{part}_proj").reshape(len(source), HEADS, -1)
            for source, part in zip(
                (x, x, x, places, places), ("query", "key", "value", "query", "key"), strict=True
            )
        )
        scores = np.zeros((len(x), len(x), HEADS))
        for i, j in np.ndindex(len(x), len(x)):
            products = q[i] * k[j] + q[i] * place_k[row(i - j)] + place_q[row(i - j)] * k[j]
            scores[i, j] = products.sum(-1) / (3 * WIDTH / HEADS) ** 0.5
        context = np.einsum("ijh,jhd->ihd", softmax(scores, 1), v).reshape(x.shape)
        x = norm(x + dense(context, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = gelu(dense(x, f"{layer}.intermediate.dense"))
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    logits = dense(gelu(dense(x[0], "pooler.dense")), "classifier")
    return [logits[1] - logsumexp(logits[[0, 2]]), *x[0]]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A model's folder, and an empty cache whose other models are taken as present."""
    monkeypatch.setattr(download, "cache_folder", lambda: tmp_path / "cache")
    download.embedding_folder().mkdir(parents=True)
    download.answering_folder().mkdir()
    source = tmp_path / "tiny"
    source.mkdir()
    (source / "config.json").write_text(json.dumps(CONFIG))
    save_file(WEIGHTS, source / "model.safetensors")
    tokenizer = Tokenizer(models.WordLevel({word: id for id, word in enumerate(WORDS)}, "a"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(source / "tokenizer.json"))
    return source


def test_the_converted_graph_agrees_with_a_plain_forward_pass_despite_padding(folder):
    pairs = [("a b c d e f g a c e", "g b d f"), ("g f e d c b a g e", "c a f d"), ("b", "c")]
    read = Models(Settings(local_model=str(folder))).read([Pair(*each) for each in pairs])
    expected = np.array([reference(" ".join(each)) for each in pairs])
    # The weights are rounded to eight bits.
    assert np.c_[read.odds, read.last] == pytest.approx(expected, abs=0.04)


def test_a_reading_does_not_depend_on_what_shares_its_batch(folder):
    pair, settings = Pair("a b c d e f g a c", "g b d f"), Settings(local_model=str(folder))
    alone = Models(settings).read([pair])
    beside = Models(settings).read([pair, Pair("g f e d c b a g e e", "c a f d")])
    assert alone.inner[0] == pytest.approx(beside.inner[0], abs=2e-3)


def test_classifiers_are_refused_for_a_model_that_they_were_not_fitted_to(folder):
    with pytest.raises(ModelError, match=r"python -m onrecord\.assessors\.local\.training"):
        Classifiers(Models(Settings(local_model=str(folder)))).kind("a b")


def test_scores_that_were_kept_are_not_computed_again(folder):
    settings, scores = Settings(local_model=str(folder)), {}
    first = Models(settings, scores).read([Pair("a b", "c")]).odds
    again = Models(settings, scores)
    assert again.read([Pair("a b", "c")]).odds == first
    assert again.computed == 0


def test_the_cache_forgets_its_oldest_results(folder, monkeypatch):
    monkeypatch.setattr("onrecord.assessors.local.models._REMEMBERED", 2)
    tiny = Models(Settings(local_model=str(folder)))
    for word in "abacab":
        tiny.read([Pair(word, "g")])
    assert tiny.computed == 4


def test_callers_at_the_same_time_convert_once(folder, capsys):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(download.prepare, [Settings(local_model=str(folder))] * 3))
    assert capsys.readouterr().err.count("Preparing") == 1


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("config.json", json.dumps(CONFIG | {"model_type": "bert"}), "not a DeBERTa-v3"),
        ("config.json", json.dumps(CONFIG | {"id2label": {"0": "spam"}}), 'named "entailment"'),
        ("model.safetensors", "damaged", "cannot be used"),
        ("tokenizer.json", None, "has no tokenizer.json"),
    ],
)
def test_an_unusable_model_is_explained_and_never_cached(folder, name, content, problem):
    (folder / name).write_text(content) if content else (folder / name).unlink()
    settings = Settings(local_model=str(folder))
    with pytest.raises(ModelError, match=problem):
        download.prepare(settings)
    assert not download.entailment_folder(settings).exists()


def test_a_damaged_cache_says_what_to_delete(folder):
    settings = Settings(local_model=str(folder))
    download.prepare(settings)
    (download.entailment_folder(settings) / "model.onnx").write_text("damaged")
    with pytest.raises(ModelError, match="Delete that folder"):
        Models(settings).read([Pair("a", "b")])


@pytest.mark.parametrize(("status", "failure"), [(404, "rejected"), (400, "unreachable")])
def test_a_failed_download_says_what_to_do(folder, monkeypatch, status, failure):
    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{hub.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", endpoint)
        try:
            with pytest.raises(ModelError, match=r"ONRECORD_LOCAL_MODEL|Check the net") as caught:
                download.prepare(Settings(local_model="fictional/model"))
        finally:
            hub.shutdown()
    assert caught.value.failure == failure


def test_preparing_what_is_there_imports_nothing_heavy():
    download.prepare(Settings())
    script = (
        "import sys; from onrecord.assessors.local.download import Settings, prepare;"
        "prepare(Settings()); print({'numpy', 'onnx', 'huggingface_hub'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
