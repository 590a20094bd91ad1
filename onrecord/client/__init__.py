"""The Python API. The command line and the web server are thin layers over it."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from onrecord.catalog.catalog import Catalog
from onrecord.client.accounts import Accounts
from onrecord.client.cases import Cases
from onrecord.client.conversations import Conversations
from onrecord.client.correspondence import Correspondence
from onrecord.client.decisions import Decisions
from onrecord.client.erasures import Erasures
from onrecord.client.holds import Holds
from onrecord.client.invitations import Invitations
from onrecord.client.judgements import Judgements
from onrecord.client.listings import Listings
from onrecord.client.lookback import Lookback
from onrecord.client.mail_trials import MailTrials
from onrecord.client.mailroom import Mailroom
from onrecord.client.messenger import Messenger
from onrecord.client.notices import Notices
from onrecord.client.opener import Opener
from onrecord.client.personal_data import SubjectAccess
from onrecord.client.proofs import Proofs
from onrecord.client.rankings import Rankings
from onrecord.client.ratings import Ratings
from onrecord.client.recovery import Recovery
from onrecord.client.removals import Removals
from onrecord.client.resolver import Resolver
from onrecord.client.rosters import Rosters
from onrecord.client.screenings import Screenings
from onrecord.client.services import Services
from onrecord.client.steering import Steering
from onrecord.client.streams import Streams
from onrecord.client.suggestions import Suggestions
from onrecord.client.versions import RubricVersions
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import stack

P = ParamSpec("P")
R = TypeVar("R")
S = TypeVar("S")


@dataclass(frozen=True)
class _Front(Generic[S]):
    """Offers a service's methods on `Client`, each with its own signature and docstring."""

    service: Callable[[Services], S]

    def __call__(
        self, method: Callable[Concatenate[S, P], R]
    ) -> "Callable[Concatenate[Client, P], R]":
        def call(client: "Client", /, *args: Any, **kwargs: Any) -> Any:
            return method(self.service(client.services), *args, **kwargs)

        async def awaited(client: "Client", /, *args: Any, **kwargs: Any) -> Any:
            return await call(client, *args, **kwargs)

        # Mocks and frameworks ask whether a method is a coroutine function.
        front: Callable[..., Any] = awaited if inspect.iscoroutinefunction(method) else call
        return wraps(method)(front)


class Client:
    """Use as `async with await Client.connect() as client`."""

    def __init__(
        self,
        settings: Settings,
        records: Records,
        catalog: Catalog,
        *,
        embedded: bool = False,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        """Use `connect`."""
        self.settings = settings
        self.services = Services(
            settings, records, catalog, embedded, on_warning or (lambda warning: None)
        )

    @classmethod
    async def connect(
        cls, settings: Settings | None = None, *, on_warning: Callable[[str], None] | None = None
    ) -> Self:
        """Starts the embedded stack, unless the settings name a bucket.

        `on_warning` is told what a reader noticed in a file, such as hidden text, and what
        was given and not used.
        """
        given = settings or Settings.load()
        filled = await asyncio.to_thread(stack.ensure, given)
        records, catalog = await asyncio.gather(
            asyncio.to_thread(Records.open, filled), asyncio.to_thread(Catalog.open, filled)
        )
        return cls(filled, records, catalog, embedded=given.embedded, on_warning=on_warning)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Releases its connections. Cases and the embedded stack go on running."""
        await asyncio.to_thread(self.services.catalog.close)

    _cases = _Front(lambda services: services.cases)
    show = _cases(Cases.show)

    _resolver = _Front(lambda services: services.resolver)
    rubric = _resolver(Resolver.rubric)

    _messenger = _Front(lambda services: services.messenger)
    wait = _messenger(Messenger.wait)

    _opener = _Front(lambda services: services.opener)
    start = _opener(Opener.start)

    _conversations = _Front(lambda services: services.conversations)
    answer = _conversations(Conversations.answer)
    add = _conversations(Conversations.add)
    skip = _conversations(Conversations.skip)
    unskip = _conversations(Conversations.unskip)
    request_person = _conversations(Conversations.request_person)

    _correspondence = _Front(lambda services: services.correspondence)
    say = _correspondence(Correspondence.say)
    note = _correspondence(Correspondence.note)
    transcript = _correspondence(Correspondence.transcript)
    profile = _correspondence(Correspondence.profile)

    _mailroom = _Front(lambda services: services.mailroom)
    receive = _mailroom(Mailroom.receive)

    _mail_trials = _Front(lambda services: services.mail_trials)
    preview_invitation = _mail_trials(MailTrials.preview_invitation)

    _steering = _Front(lambda services: services.steering)
    approve = _steering(Steering.approve)
    deny = _steering(Steering.deny)
    take_over = _steering(Steering.take_over)
    hand_back = _steering(Steering.hand_back)
    extend = _steering(Steering.extend)
    pin = _steering(Steering.pin)
    set_variant = _steering(Steering.set_variant)
    correct = _steering(Steering.correct)
    cancel = _steering(Steering.cancel)
    handoff = _steering(Steering.handoff)

    _decisions = _Front(lambda services: services.decisions)
    override = _decisions(Decisions.override)

    _notices = _Front(lambda services: services.notices)
    resend = _notices(Notices.resend)

    _recovery = _Front(lambda services: services.recovery)
    recover = _recovery(Recovery.recover)

    _screenings = _Front(lambda services: services.screenings)
    screen = _screenings(Screenings.screen)
    screen_all = _screenings(Screenings.screen_all)

    _streams = _Front(lambda services: services.streams)
    pin_stream = _streams(Streams.pin_stream)
    unpin_stream = _streams(Streams.unpin_stream)
    stream = _streams(Streams.stream)
    streams = _streams(Streams.streams)

    _judgements = _Front(lambda services: services.judgements)
    judge = _judgements(Judgements.judge)
    send_to_stream = _judgements(Judgements.send_to_stream)
    judgement = _judgements(Judgements.judgement)

    _ratings = _Front(lambda services: services.ratings)
    rate = _ratings(Ratings.rate)
    ratings = _ratings(Ratings.ratings)
    corrections = _ratings(Ratings.corrections)

    _suggestions = _Front(lambda services: services.suggestions)
    score_history = _suggestions(Suggestions.score_history)
    suggest = _suggestions(Suggestions.suggest)
    suggestions = _suggestions(Suggestions.suggestions)
    accept_suggestion = _suggestions(Suggestions.accept_suggestion)
    dismiss_suggestion = _suggestions(Suggestions.dismiss_suggestion)

    _versions = _Front(lambda services: services.versions)
    propose = _versions(RubricVersions.propose)
    gate = _versions(RubricVersions.gate)
    comparison = _versions(RubricVersions.comparison)
    promote = _versions(RubricVersions.promote)
    rollback = _versions(RubricVersions.rollback)
    versions = _versions(RubricVersions.versions)
    version = _versions(RubricVersions.version)
    try_rubric = _versions(RubricVersions.try_rubric)

    _invitations = _Front(lambda services: services.invitations)
    invite = _invitations(Invitations.invite)
    links = _invitations(Invitations.links)
    revoke_links = _invitations(Invitations.revoke_links)
    readdress = _invitations(Invitations.readdress)

    _rosters = _Front(lambda services: services.rosters)
    invite_all = _rosters(Rosters.invite_all)

    _accounts = _Front(lambda services: services.accounts)
    sign_in_link = _accounts(Accounts.sign_in_link)
    create_token = _accounts(Accounts.create_token)
    tokens = _accounts(Accounts.tokens)
    revoke_token = _accounts(Accounts.revoke_token)
    access_log = _accounts(Accounts.access_log)

    _proofs = _Front(lambda services: services.proofs)
    verify = _proofs(Proofs.verify)
    verify_all = _proofs(Proofs.verify_all)
    public_keys = _proofs(Proofs.public_keys)
    export = _proofs(Proofs.export)
    checkpoint = _proofs(Proofs.checkpoint)
    receipt = _proofs(Proofs.receipt)

    _subject_access = _Front(lambda services: services.subject_access)
    personal_data = _subject_access(SubjectAccess.personal_data)

    _holds = _Front(lambda services: services.holds)
    hold = _holds(Holds.hold)
    release = _holds(Holds.release)

    _erasures = _Front(lambda services: services.erasures)
    plan_erasure = _erasures(Erasures.plan_erasure)
    cases_of = _erasures(Erasures.cases_of)
    erase = _erasures(Erasures.erase)
    erasure = _erasures(Erasures.erasure)
    purge = _erasures(Erasures.purge)

    _removals = _Front(lambda services: services.removals)
    removals = _removals(Removals.removals)
    removal = _removals(Removals.removal)

    _lookback = _Front(lambda services: services.lookback)
    explain = _lookback(Lookback.explain)
    seen = _lookback(Lookback.seen)
    evidence = _lookback(Lookback.evidence)
    original = _lookback(Lookback.original)
    report = _lookback(Lookback.report)
    replay = _lookback(Lookback.replay)
    diff = _lookback(Lookback.diff)
    rejudge = _lookback(Lookback.rejudge)

    _rankings = _Front(lambda services: services.rankings)
    results = _rankings(Rankings.results)
    export_results = _rankings(Rankings.export_results)

    _listings = _Front(lambda services: services.listings)
    cases = _listings(Listings.cases)
    inbox = _listings(Listings.inbox)
    stats = _listings(Listings.stats)
    failed_sends = _listings(Listings.failed_sends)
    reindex = _listings(Listings.reindex)
