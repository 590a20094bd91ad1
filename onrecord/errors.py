"""The errors a caller can catch. Each message names the thing, the cause and the way out."""


class OnrecordError(Exception):
    """An operation failed. The command line exits with status 1."""


class InputError(OnrecordError):
    """What was given cannot be used, and nothing changed. The command line exits with status 2."""


class RubricError(InputError):
    """A rubric cannot be read. The message has one `file:line: problem` line for each problem."""


class UnreadableError(InputError):
    """A file or page is empty, scanned, encrypted, damaged, unsupported or over a limit."""


class SettingsError(InputError):
    """The deployment's settings are incomplete or contradict each other."""


class NotFoundError(InputError):
    """No case, or other named thing, has that id."""


class RefusedError(OnrecordError):
    """The request is well formed, but the case's present state does not allow it."""


class ClosedError(RefusedError):
    """The case has closed, and takes no more messages."""


class StaleError(RefusedError):
    """The case has changed since the caller saw it. The message says how."""


class OutsideTeamError(RefusedError):
    """The caller is limited to some rubrics, and this reaches beyond them."""


class ErasedError(OnrecordError):
    """The case was erased: its chain still verifies, but nothing in it can be read."""


class DamagedError(OnrecordError):
    """Stored data is missing, or is not what was sealed."""


class UnavailableError(OnrecordError):
    """Temporal, the store, the database or a worker cannot be reached. Trying again is safe."""


class PendingError(UnavailableError):
    """It was accepted, and has not taken effect yet. The command line exits with status 3."""


class UnconfirmedError(UnavailableError):
    """It was sent and no answer came, so it may take effect. The command line exits with 3."""
