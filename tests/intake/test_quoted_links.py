import pytest

from onrecord.intake.quoted_links import without_private_links
from tests.support.documents import picture
from tests.support.mail import letter, parsed, text_of

SECRET = "0123456789abcdef" * 4


@pytest.mark.parametrize("encoding", ["8bit", "quoted-printable", "base64"])
def test_only_the_secret_changes_wherever_a_line_is_broken(encoding):
    for indent in range(80):
        text = f"Größe 38\n\n> {'.' * indent} https://example.com/r/orl_{SECRET}\n"
        mail = letter("")
        mail.set_content(text, cte=encoding)
        mail.add_attachment(b"\x89PNG" * 50, "image", "png")
        kept = parsed(without_private_links(mail.as_bytes()))
        assert text_of(kept) == text.replace(SECRET, "x" * 64)
        assert [each.get_content() for each in kept.iter_attachments()] == [b"\x89PNG" * 50]


def test_a_mail_with_no_link_keeps_every_byte():
    data = letter(f"Yes\n\nThe digest is\n{SECRET}", files={"a.png": picture()}).as_bytes()
    assert without_private_links(data) == data
