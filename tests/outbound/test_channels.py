from unittest.mock import Mock

import pytest
from temporalio.testing import ActivityEnvironment

from onrecord.activities.delivery import Deliveries
from onrecord.activities.payloads import Sending
from onrecord.errors import SettingsError
from onrecord.record.entries import Head
from tests.support.notices import channels, failure, notice
from tests.support.receivers import new_secret

HOOK = {"kind": "webhook", "url": "https://example.com/hook", "secret": {"env": "GOOD"}}
MAIL = {"kind": "email", "host": "smtp.example.com", "from": "onrecord@example.com"}
SLACK = {"kind": "slack", "url": {"env": "SLACK"}}


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setenv("GOOD", new_secret())
    monkeypatch.setenv("WEAK", "whsec_hunter2a")
    monkeypatch.setenv("SLACK", "https://example.com/services/1")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"kind": "sms"}, 'kind: must be one of "webhook", "email", "slack"'),
        ({"kind": "webhook", "url": HOOK["url"]}, 'secret: is required; write { env = "NAME" }'),
        (HOOK | {"secret": "whsec_hunter2"}, "secret: is a secret: put it in a variable"),
        (HOOK | {"secret": {"env": "WEAK"}}, "secret: WEAK must hold whsec_ and then 24 or more"),
        (HOOK | {"secret": {"env": "UNSET_1"}}, "secret: the variable UNSET_1 is not set"),
        (HOOK | {"events": ["handof"]}, "events.0: Input should be 'question',"),
        (HOOK | {"rubrics": []}, "rubrics: name 1 to 200 rubrics, or leave the limit out"),
        (HOOK | {"rubrics": "a, b"}, "rubrics: 'a, b' is not a rubric's name"),
        (HOOK | {"rubrics": [1]}, "rubrics: must be a list of names or patterns"),
        (HOOK | {"rubric": "a"}, "rubric: no such key; the keys are enabled, events, headers, "),
        (SLACK | {"url": "https://example.com/hunter2"}, "url: is a secret"),
        (SLACK | {"url": {"env": "WEAK"}}, "url: must be a full URL"),
        ({"kind": "email", "host": "h"}, "from: is required"),
        (MAIL | {"to": "a@example.com, b@example.com"}, "to.0: must be one address"),
        (MAIL | {"events": ["handoff"]}, "to: events has notices for staff"),
        (MAIL | {"username": "me"}, "username, password: give both"),
        (MAIL | {"username": "me", "password": {"env": "WEAK"}, "security": "none"}, "security:"),
    ],
)
def test_a_bad_declaration_names_its_table_key_and_remedy(tmp_path, table, message):
    with pytest.raises(SettingsError) as caught:
        channels(tmp_path, desk=table)
    assert f"[channels.desk] {message}" in str(caught.value)
    assert "hunter2" not in str(caught.value)


def test_each_kind_of_notice_goes_to_the_channels_that_take_it(tmp_path):
    declared = channels(
        tmp_path,
        hook=HOOK,
        results=HOOK | {"events": ["result"]},
        off=HOOK | {"enabled": False, "secret": {"env": "UNSET_1"}},
        customers=MAIL,
        everyone=MAIL | {"to": "team@example.com"},
        slack=SLACK,
    )
    assert declared.names_for("question") == ("hook", "customers", "everyone")
    assert declared.names_for("result") == ("hook", "results", "everyone", "slack")


async def test_a_notice_is_routed_only_to_the_channels_of_its_rubric(tmp_path):
    declared = channels(
        tmp_path,
        hiring=MAIL | {"rubrics": ["career-profile", "hiring-*"]},
        support=HOOK | {"rubrics": "support-escalation"},
        archive=HOOK,
    )

    async def routed(rubric):
        casebook = Mock()
        casebook.read().state.rubric.name = rubric
        head = Head(sequence=0, digest="", version=None)
        sending = Sending(case="case-1", head=head, kinds=("question",))
        route = Deliveries(casebook, declared, index=None, link=None).route
        return [each.channel for each in await ActivityEnvironment().run(route, sending)]

    assert await routed("hiring-nurse") == ["hiring", "archive"]
    assert await routed("support-escalation") == ["support", "archive"]
    assert await routed("Hiring-nurse") == ["archive"]


async def test_a_channel_never_sends_a_kind_that_it_does_not_take(tmp_path, server):
    declared = channels(tmp_path, customers=HOOK | {"url": server.url, "events": ["question"]})
    assert await declared.send("customers", notice("handoff")) == "skipped"
    assert server.requests == []


async def test_a_channel_that_was_removed_fails_visibly(tmp_path):
    error = await failure(channels(tmp_path).send("desk", notice()))
    assert not error.retryable
    assert 'channel "desk": it is not declared' in str(error)
