"""A real llama.cpp server with a very small chat model: an independent peer for protocol tests.

The program comes from conda-forge and the model from Hugging Face, both into the cache folder.
"""

import asyncio
import json
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord.settings import cache_folder

VERSION = "9222"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@contextmanager
def llama_server(log: Path):
    """Yields the server's address."""
    folder = cache_folder() / "tests"
    folder.mkdir(parents=True, exist_ok=True)
    program, weights = _install(folder / f"llama.cpp-{VERSION}"), _convert(folder / "smollm2.gguf")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --ctx-size 4096 --parallel 1 --threads 1 --temp 0"
    command = [program, "--model", weights, "--offline", "--no-webui", *flags.split()]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            while not _is_ready(url):
                assert server.poll() is None, log.read_text()
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def _is_ready(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"{url}/health", timeout=5):
        return True
    return False


def _install(prefix):
    import rattler

    async def install():
        records = await rattler.solve(
            ["conda-forge"],
            [f"llama.cpp =={VERSION} cpu*"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, execute_link_scripts=False, show_progress=False)
        (prefix / "installed").touch()

    if not (prefix / "installed").exists():
        asyncio.run(install())
    return prefix / "bin" / "llama-server"


def _convert(path):
    """What llama.cpp's own converter does for this one architecture, without torch."""
    if path.exists():
        return path
    import gguf
    import numpy as np
    import safetensors
    from huggingface_hub import hf_hub_download

    def fetch(name):
        return Path(hf_hub_download(MODEL, name)).read_bytes()

    config, tokenizer = json.loads(fetch("config.json")), json.loads(fetch("tokenizer.json"))
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    partial = path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if each in special else kinds.NORMAL for each in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(json.loads(fetch("tokenizer_config.json"))["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in sorted(safetensors.deserialize(fetch("model.safetensors"))):
        # A bfloat16 is the upper half of a float32.
        bits = np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16
        values = bits.view(np.float32).reshape(tensor["shape"])
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotary pairs.
            pairs = values.reshape(count, 2, -1, values.shape[1])
            values = pairs.swapaxes(1, 2).reshape(values.shape)
        stored = values.astype(np.float16) if values.ndim == 2 else values
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return partial.rename(path)
