from datetime import timedelta

from onrecord.outbound.retries import ATTEMPTS, SHOWN_AS_FAILED_AFTER, pause_after


def until_attempt(number):
    return sum((pause_after(attempt) for attempt in range(1, number)), timedelta())


def test_a_notice_is_tried_for_over_three_days_and_shown_as_failed_within_a_minute():
    assert timedelta(days=3) < until_attempt(ATTEMPTS) < timedelta(days=4)
    assert until_attempt(SHOWN_AS_FAILED_AFTER) < timedelta(minutes=1)


def test_notices_that_failed_together_do_not_return_together():
    pauses = [pause_after(7).total_seconds() for _ in range(200)]
    assert max(pauses) - min(pauses) > 240


def test_a_receiver_can_ask_for_a_longer_pause_and_cannot_use_up_the_attempts():
    assert pause_after(1, asked=600) >= timedelta(seconds=600)
    assert pause_after(ATTEMPTS - 1, asked=1) >= timedelta(days=1)
