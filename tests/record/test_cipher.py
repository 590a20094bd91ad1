import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.record.cipher import CaseKey, Flaw, derive, encrypt

KEY = CaseKey("case-" + "a" * 24, bytes(range(32)))


@given(st.binary(max_size=200), st.integers(1, 40))
def test_checking_in_chunks_agrees_with_decrypting(data, size):
    sealed = KEY.encrypt("blob", data)
    chunks = [sealed[start : start + size] for start in range(0, len(sealed), size)]
    assert KEY.decrypt("blob", sealed) == data
    assert KEY.check("blob", chunks) == len(data)
    with pytest.raises(Flaw):
        KEY.check("blob", chunks[:-1])


@pytest.mark.parametrize("size", [(1 << 20) - 1, 1 << 20, 3 << 20])
def test_data_at_the_edge_of_a_chunk_comes_back_whole(size):
    assert KEY.decrypt("entry", KEY.encrypt("entry", bytes(size))) == bytes(size)


def test_ciphertext_opens_only_for_its_case_and_purpose():
    sealed = KEY.encrypt("entry", b"text")
    with pytest.raises(Flaw):
        KEY.decrypt("blob", sealed)
    with pytest.raises(Flaw):
        CaseKey("case-" + "b" * 24, KEY.secret).decrypt("entry", sealed)


@pytest.mark.parametrize("stream", [b"", zlib.compress(b"a")[:-1], zlib.compress(b"a") + b"more"])
def test_a_body_is_exactly_one_zlib_stream(stream):
    sealed = encrypt(derive(KEY.secret, f"entry/{KEY.case}"), stream, KEY.case)
    with pytest.raises(Flaw, match="does not decompress"):
        KEY.decrypt("entry", sealed)
