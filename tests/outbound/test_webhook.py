from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.support.notices import channels, failure, notice
from tests.support.receivers import Reply, WebhookReceiver, new_secret


@pytest.fixture
def hook(monkeypatch):
    with WebhookReceiver() as hook:
        monkeypatch.setenv("SECRET", hook.secret)
        yield hook


@pytest.fixture
def send(hook, tmp_path):
    return lambda notice, **keys: channels(tmp_path, c=hook.table("SECRET", **keys)).send(
        "c", notice
    )


async def test_a_notice_from_long_ago_arrives_with_a_signature_that_verifies(hook, send):
    assert await send(notice(text="Größe 🙂", data={"gaps": ["impact"]})) == "sent"
    [delivery] = hook.accepted
    assert delivery.id == "notice-1"
    assert delivery.json == {
        "type": "onrecord.handoff",
        "timestamp": "2020-01-02T03:04:05Z",
        "data": {
            "case": "case-1",
            "audience": "staff",
            "subject": "Exports fail",
            "text": "Größe 🙂",
            "recipient": None,
            "link": None,
            "gaps": ["impact"],
        },
    }


async def test_a_repeated_send_has_the_same_id_and_body(hook, send):
    hook.lose_acknowledgement()
    assert (await failure(send(notice()))).retryable
    await send(notice())
    first, second = hook.accepted
    assert (first.id, first.body) == (second.id, second.body)


async def test_either_secret_verifies_during_rotation_and_no_other(hook, send, monkeypatch):
    old, new = hook.secret, new_secret()
    monkeypatch.setenv("SECRET", f"{new} {old}")
    for hook.secret in (old, new):
        assert await send(notice()) == "sent"
    hook.secret = new_secret()
    assert "HTTP 401" in str(await failure(send(notice())))


@pytest.mark.parametrize(
    ("reply", "retryable", "retry_after"),
    [
        (Reply(500), True, None),
        (Reply(429, headers={"Retry-After": "7"}), True, 7),
        (Reply(503, headers={"Retry-After": "9" * 400}), True, 3600),
        (Reply(503, headers={"Retry-After": "soon"}), True, None),
        (Reply(410), False, None),
        (Reply(308, headers={"Location": "/elsewhere"}), True, None),
        *((Reply(status), True, None) for status in (400, 401, 404, 422)),
    ],
)
async def test_one_attempt_is_made_and_classified(hook, send, reply, retryable, retry_after):
    hook.replies.append(reply)
    error = await failure(send(notice()))
    assert (error.retryable, error.retry_after, len(hook.requests)) == (retryable, retry_after, 1)


async def test_retry_after_may_be_a_date(hook, send):
    later = format_datetime(datetime.now(UTC) + timedelta(minutes=10), usegmt=True)
    hook.fail(503, headers={"Retry-After": later})
    assert 500 < (await failure(send(notice()))).retry_after <= 600


async def test_a_slow_or_absent_receiver_is_retryable(hook, send, closed_port):
    hook.replies.append(Reply(delay=60))
    assert (await failure(send(notice(), timeout=0.1))).retryable
    assert (await failure(send(notice(), url=f"http://127.0.0.1:{closed_port}"))).retryable
