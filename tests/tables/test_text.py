import io
import zlib

import pytest

from onrecord.errors import InputError
from onrecord.tables.text import decode
from onrecord.tables.writing import write_csv


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("text", ["id,name\r\n1,Zoë 😀\r\n", "Клиент называет номер заказа"])
def test_unicode_is_read_with_or_without_a_mark(encoding, text):
    assert decode(text.encode(encoding), "a.csv") == text


@pytest.mark.parametrize(
    ("code_page", "words"),
    [
        ("cp1252", "Søren Ærø"),
        ("cp1252", "São João’s ação costs £5 – or €6"),
        ("cp1252", "¿Qué año? 5 m², 20°C"),
        ("cp1252", "Þórður Guðmundsson"),
        ("cp1250", "Michał"),
        ("cp1250", "Jiří Dvořák řídil tým"),
        ("cp1254", "Ayşe Yılmaz müşteri siparişi"),
        ("cp1257", "Jānis Bērziņš strādāja Rīgā"),
        ("cp1251", "Иван Петров"),
        ("cp1253", "Ο πελάτης αναφέρει την παραγγελία"),
        ("cp1255", "הלקוח מציין את מספר ההזמנה"),
        ("cp932", "顧客が注文番号を伝えている"),
        ("gbk", "客户说明了订单号码"),
        ("cp949", "고객이 주문 번호를 말한다"),
    ],
)
def test_a_few_words_in_an_english_file_are_enough_to_tell_the_code_page(code_page, words):
    text = "id,notes\n" + "a,Worked on the checkout\n" * 20 + f"b,{words}\n"
    assert decode(text.encode(code_page), "a.csv") == text


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", bytes(500), zlib.compress(bytes(range(256)))]
)
def test_binary_is_refused(data):
    with pytest.raises(InputError, match=r"a\.csv: this is not a text file"):
        decode(data, "a.csv")


def test_one_bad_byte_does_not_garble_a_utf8_file():
    with pytest.raises(InputError, match=r"a\.csv:2: .* mixes two encodings"):
        decode("Zoë Müller\n".encode() + b"Ren\xe9e", "a.csv")


def test_written_formulas_stay_text_and_numbers_stay_numbers():
    out = io.StringIO(newline="")
    write_csv(out, [["=1+1", "+49 30", "-2+3", "@a", "\tx", "\rx", " =a"], [-1, -0.5, "-3", None]])
    assert out.getvalue() == "'=1+1,'+49 30,'-2+3,'@a,'\tx,\"'\rx\",' =a\r\n-1,-0.5,-3,\r\n"
