import json

import pytest

from onrecord.intake.reading import read_bytes
from onrecord.intake.redaction import REDACTOR, redact, redact_document, redact_text
from onrecord.policy.evidence import Content
from tests.support.documents import email

CARD = "4111 1111 1111 1111"
# Made up, and put together here so that secret scanners leave this file alone.
FILLER = "a1B2c3D4" * 5
KEY_BLOCK = "-----BEGIN RSA {0}-----\n{1}\n{1}\n-----END RSA {0}-----".format("PRIVATE KEY", FILLER)


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("Charge {}.", CARD, "card number"),
        ("card:{},thanks", "5555-5555-5555-4444", "card number"),
        ("Amex {}", "3782 822463 10005", "card number"),
        ("In 2024 {} was charged", "6011111111111117", "card number"),
        ("The card for my order is {}", "4111111111111111", "card number"),
        ("卡号{}被扣了两次", "4111111111111111", "card number"),
        ("カードは{}です", "４１１１　１１１１　１１１１　１１１１", "card number"),
        ("카드 {}로 결제", "5555-5555-5555-4444", "card number"),
        ("Cards:\n1.{}", "4111111111111111", "card number"),
        ("Cards: 12-{}", CARD, "card number"),
        ("2 {} 3", CARD, "card number"),
        ("Card for order: {}", CARD, "card number"),
        ("Order 1042 {}", CARD, "card number"),
        ("APIキー{}が漏れた", "AKIA" + "A1B2C3D4E5F6G7H8", "API key"),
        ("CVVは{}です", "123", "security code"),
        ("Authorization: {}", FILLER, "token"),
        ("client secret: {}", "tea4two-x9", "token"),
        ("CVV: {}", "123", "security code"),
        ("key {} leaked", "AKIA" + "A1B2C3D4E5F6G7H8", "API key"),
        ("use {}", f"sk-ant-api03-{FILLER}", "API key"),
        ("({})", f"ghp_{FILLER}", "API key"),
        ("STRIPE={}", f"sk_live_{FILLER}", "API key"),
        ("got {}.", f"eyJ{FILLER}.eyJ{FILLER}.{FILLER}", "token"),
        ("-H 'Authorization: Basic {}'", "YWRhOnRlYQ==", "token"),
        ("authorization: Bearer {}", "opaque", "token"),
        ("postgres://ada:{}@db.example.com/shop", "p@ss:word", "password"),
        ("https://example.com/?access_token={}&page=2", FILLER, "token"),
        ("aws_secret_access_key = {}", f"{FILLER}/x+y", "API key"),
        ("DB_PASSWORD={}", "sunshine", "password"),
        ("Server=db;Pwd={};User Id=ada", "tea4two", "password"),
        ("password: {}", "sunshine", "password"),
        ("password:\xa0{}", "sunshine", "password"),
        ("User | ada\nPassword | {}\nTeam | tea", "tea4two", "password"),
        ("**Password:** {}", "Tr0ub4dor&3", "password"),
        ("Password:\n{}", "tea4two", "password"),
        ("passphrase: {}", "purple horse battery staple", "password"),
        ('login {{"password": "{}"}} failed', "is not working", "password"),
        ("My password is {} and it fails", "sunshine", "password"),
        ("my password is {}.", "hunter2", "password"),
        ("The password for the admin account is {}", "Tea4two!", "password"),
        ("I changed my password to {} yesterday", "tea4two", "password"),
        ("I log in with password {} every day", "tea4two", "password"),
        ("mysql --password {} shop", "sunshine", "password"),
        ("My API key is {}", FILLER, "API key"),
    ],
)
def test_a_secret_gives_way_to_a_marker_and_nothing_else_changes(template, secret, kind):
    redacted = redact_text(template.format(secret))
    assert redacted == template.format(f"[redacted: {kind}]")
    assert redact_text(redacted) == redacted


@pytest.mark.parametrize("rest", [" 12/27 737", ", security code is 737", " exp 12/27 cvc 737"])
def test_a_security_code_goes_with_its_card(rest):
    assert redact_text(CARD + rest).endswith(rest.replace("737", "[redacted: security code]"))


def test_a_key_block_goes_whole_or_cut_short_and_lines_stay_put():
    assert redact_text(f"{KEY_BLOCK}\nafter") == "[redacted: private key]\n\n\n\nafter"
    assert FILLER not in redact_text(KEY_BLOCK.rpartition("\n")[0])


@pytest.mark.parametrize(
    "text",
    [
        "Order 4111111111111111 and order 112-4111111-1111111 are late",
        "Reference 4111 1111 1111 1112, card ending 1111",
        "Call +49 4111 1111 1111 or (415) 555-0142",
        "At 1709543520123, 20240304091200 and 2024-03-04T09:12:00.4111111111111111Z",
        "41111111-1111-1111-1111-411111111111 in 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "My password is not working, and the password reset link expired",
        "My password is incorrect. The password was changed. Password is required.",
        "I forgot my password: can you help?",
        "Password: reset requested",
        "Password: must be at least 12 characters",
        "The password is 12 characters long",
        "Password:\nUsername:",
        "I need my password to login",
        "My password is case-sensitive. Your password is temporary.",
        "password=${DB_PASSWORD} or password: ******** or api_key=<your key>",
        "The token is expired; max_tokens=4096; token: invalid; the secret is patience",
        "Authorization: required for all staff",
        "Work authorization: H-1B/EAD. US Employment Authorization: F-1/OPT-STEM",
        "Return authorization: RMA-2024-0193\nAuthorization: PA-88213-A",
        "Clearance: Top Secret: 2019-2024. Trade secret: Formula-7X",
        '{"work_authorization": "H-1B/EAD"}',
        "Name | Work authorization | Team\nAda | H-1B/EAD | tea",
        f"Tracking number: {CARD}\nFedEx tracking no. {CARD}\nSendungsnummer:\n{CARD}",
        f"Tracking: 9400 {CARD} 22, 追跡番号は4111111111111111です",
        "1.4111111111111111\n12.4111111111111111",
        "It took 0.4111111111111111 seconds",
        "PWD=/home/ada",
        "https://example.com:8080/users/@ada and risk-assessment-for-the-quarterly-review",
        "The bearer of this letter; error code 404",
        "Numer przesyłki: 4111111111111111",
        "Трек-номер: 4111111111111111",
    ],
)
def test_ordinary_text_is_spared(text):
    content = Content(text=text)
    assert redact(content) is content


def test_json_stays_json():
    value = {
        "card": 4111111111111111,
        "order_id": 4111111111111111,
        "cvv": 123,
        "password": 'a"b\\',
        "note": f'Use:\n{KEY_BLOCK}\nwith password="tea4two"',
        "nested": json.dumps({"api_key": FILLER}),
        "tokens": 12,
    }
    assert json.loads(redact_text(json.dumps(value))) == value | {
        "card": "[redacted: card number]",
        "cvv": "[redacted: security code]",
        "password": "[redacted: password]",
        "note": 'Use:\n[redacted: private key]\n\n\n\nwith password="[redacted: password]"',
        "nested": '{"api_key": "[redacted: API key]"}',
    }


def test_a_password_column_is_redacted():
    (document,) = read_bytes(b"user,password,team\nada,sunshine,tea\n\nbo,x,y\n", "users.csv")
    assert redact(document.content).text.startswith(
        "user | password | team\nada | [redacted: password] | tea"
    )


def test_pages_and_hidden_text_follow_the_redaction():
    first = f"Pay with {CARD}\n\n"
    content = redact(Content(text=first + "Second", pages=(0, len(first)), hidden=(CARD,)))
    assert content.text[content.pages[1] :] == "Second"
    assert (content.hidden, content.redactor) == (("[redacted: card number]",), REDACTOR)


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (
            email(f"Done é\n\nOn 4 March 2024, Ada wrote:\n> {'x' * 60} {CARD}", subject="Re: 1"),
            "reply.eml",
        ),
        (email("See the log", attachments={"app.log": b"password=tea4two"}), "log.eml"),
        (json.dumps([{"role": "assistant", "content": "Hi", "reasoning": CARD}]).encode(), "chat"),
        (b"<html><script>const password = 'tea4two'</script>Hello", "page.html"),
    ],
    ids=["history", "attachment", "reasoning", "script"],
)
def test_an_original_is_dropped_for_a_secret_that_its_text_does_not_show(data, name):
    document = read_bytes(data, name)[0]
    redacted = redact_document(document)
    assert redacted.content.text == document.content.text
    assert (redacted.original, redacted.omitted, redacted.content.redactor) == (None, (), REDACTOR)


def test_a_clean_document_keeps_its_original():
    (document,) = read_bytes(b"Order 1042 is late", "note.txt")
    assert redact_document(document) is document
    assert document.original == b"Order 1042 is late"
