"""Builds the services of a client, and hands each its collaborators."""

from collections.abc import Callable

from onrecord.activities.removing import Remover
from onrecord.cases.casebook import Casebook
from onrecord.catalog.catalog import Catalog
from onrecord.client.accounts import Accounts
from onrecord.client.cases import Cases
from onrecord.client.connection import Connection
from onrecord.client.conversations import Conversations
from onrecord.client.correspondence import Correspondence
from onrecord.client.decisions import Decisions
from onrecord.client.erasures import Erasures
from onrecord.client.histories import Histories
from onrecord.client.holds import Holds
from onrecord.client.invitations import Invitations
from onrecord.client.judgements import Judgements
from onrecord.client.launcher import Launcher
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
from onrecord.client.staleness import Staleness
from onrecord.client.steering import Steering
from onrecord.client.streams import Streams
from onrecord.client.submissions import Submissions
from onrecord.client.suggestions import Suggestions
from onrecord.client.versions import RubricVersions
from onrecord.gate.lineage import Lineage
from onrecord.record.records import Records
from onrecord.settings import Settings
from onrecord.workers import stack


class Services:
    """The command line, the web server and the plugin use these. They are no promise to users."""

    def __init__(
        self,
        settings: Settings,
        records: Records,
        catalog: Catalog,
        embedded: bool,
        warn: Callable[[str], None],
    ) -> None:
        self.records, self.catalog = records, catalog
        catalog.unlock(records)
        self.casebook = casebook = Casebook(records)
        self.lineage = lineage = Lineage(catalog, casebook)

        self.connection = connection = Connection(settings, records)
        self.cases = cases = Cases(records, casebook, catalog, warn, connection)
        self.resolver = resolver = Resolver(settings, records, lineage, embedded)
        self.messenger = messenger = Messenger(records, casebook, connection, cases)
        self.submissions = submissions = Submissions(settings, records, casebook, warn)
        self.launcher = launcher = Launcher(settings, records, connection, resolver, submissions)
        self.opener = opener = Opener(
            records, warn, cases, resolver, messenger, submissions, launcher
        )
        self.conversations = Conversations(cases, messenger, submissions, opener)
        histories = Histories(connection)
        self.recovery = Recovery(warn, cases, histories, messenger, launcher)
        self.staleness = staleness = Staleness(records, cases)
        self.notices = notices = Notices(settings, records, connection, cases)
        self.correspondence = Correspondence(settings, cases, staleness, messenger, notices)
        self.mailroom = Mailroom(
            settings,
            records,
            catalog,
            warn,
            cases,
            resolver,
            messenger,
            submissions,
            launcher,
            opener,
            self.correspondence,
        )
        self.mail_trials = MailTrials(settings, cases, resolver, self.mailroom)
        self.decisions = decisions = Decisions(casebook, cases, staleness, messenger, notices)
        self.steering = Steering(settings, warn, cases, histories, staleness, messenger, decisions)
        self.screenings = Screenings(records, casebook, resolver, submissions, opener)
        self.streams = streams = Streams(settings, catalog, resolver)
        self.judgements = Judgements(
            settings, records, cases, resolver, messenger, submissions, launcher, streams
        )
        self.ratings = Ratings(catalog, cases)
        self.suggestions = Suggestions(settings, catalog, lineage, warn, cases)
        self.versions = RubricVersions(settings, catalog, lineage, warn, cases, resolver)
        self.invitations = invitations = Invitations(
            settings, records, catalog, embedded, cases, staleness, notices
        )
        self.rosters = Rosters(records, catalog, cases, resolver, submissions, opener, invitations)
        self.accounts = Accounts(catalog, invitations)
        self.proofs = Proofs(settings, records, connection, cases)
        self.holds = Holds(records, catalog, cases)
        remover = Remover(
            casebook, catalog.index, connection.temporal, lambda: stack.scrub(settings)
        )
        self.removals = removals = Removals(settings, records, connection, remover)
        self.listings = listings = Listings(records, casebook, catalog, warn, cases)
        self.rankings = Rankings(catalog, warn, resolver, listings)
        self.erasures = Erasures(records, catalog, warn, cases, removals, listings)
        self.lookback = Lookback(
            settings, records, connection, cases, resolver, messenger, launcher
        )
        self.subject_access = SubjectAccess(
            settings, records, warn, cases, self.erasures, self.lookback
        )
