import io
import zlib

import pytest

from onrecord.errors import InputError
from onrecord.tables.decoding import decode, decode_file
from onrecord.tables.writing import write_csv


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("text", ["id,name\r\n1,Zoë 😀\r\n", "Клиент называет номер заказа"])
def test_unicode_is_read_with_or_without_a_mark(encoding, text):
    assert decode(text.encode(encoding)) == (text, ())


@pytest.mark.parametrize(
    "text",
    ["BM25 ranks", "ID3 tags", "1+AGE- ~{x~}", "\x1b[31mERROR\x1b[0m\n", "x\n" * 200_000 + "é", ""],
    ids=range(6),
)
def test_utf8_is_never_taken_for_something_else(text):
    assert decode(text.encode()) == (text, ())


@pytest.mark.parametrize("words", ["Søren Ærø", "São João’s ação: £5 – €6", "¿Qué año? 5 m², 20°C"])
def test_a_code_page_is_a_guess_that_is_named(words, caplog):
    text = "id,notes\n" + "a,Worked on the checkout\n" * 20 + f"b,{words}\n"
    assert decode_file(text.encode("cp1252"), "a.csv") == text
    assert "a.csv: it is not UTF-8, and was read as CP1252" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("Michał", "cp1250", "windows-1250"),
        ("it’s", "cp1252", "iso-8859-1"),
        ("①番", "cp932", "Shift_JIS"),
        ("주문", "cp949", "ks_c_5601-1987"),
        ("時計が届いた", "iso2022_jp", "us-ascii"),
        ("Zoë", "utf-8", "iso-8859-1"),
    ],
)
def test_a_declared_encoding_is_believed_unless_the_bytes_prove_another(text, encoding, declared):
    assert decode(text.encode(encoding), declared) == (text, ())


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", zlib.compress(bytes(range(256)))]
)
def test_binary_is_refused(data):
    with pytest.raises(InputError, match=r"a\.csv: it is binary data"):
        decode_file(data, "a.csv")


def test_a_character_that_was_cut_in_half_is_named_by_its_line():
    text, (warning,) = decode("Zoë Müller\nRené".encode()[:-1])
    assert text.startswith("Zoë Müller")
    assert warning.startswith("line 2 has a broken character")


def test_written_formulas_stay_text_and_numbers_stay_numbers():
    out = io.StringIO(newline="")
    write_csv(out, [["=1+1", "+49 30", "-2+3", "@a", "\tx", "\rx", " =a"], [-1, -0.5, "-3", None]])
    assert out.getvalue() == "'=1+1,'+49 30,'-2+3,'@a,'\tx,\"'\rx\",' =a\r\n-1,-0.5,-3,\r\n"
