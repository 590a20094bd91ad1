"""What intake refuses to go beyond. docs/evidence.md states these to users."""

from onrecord.errors import UnreadableError

MB = 1024 * 1024

FILE_BYTES = 50 * MB
EXPANDED_BYTES = 250 * MB
ARCHIVE_MEMBERS = 10_000
TEXT_CHARACTERS = 50 * MB
PAGES = 1_000
OCR_PAGES = 20
ATTACHMENTS = 100
NESTING = 5
PARSE_SECONDS = 180.0
PARSE_MEMORY_BYTES = 2048 * MB
FETCH_SECONDS = 60.0
REDIRECTS = 5

ENCRYPTED = "it is encrypted; remove its password and save it again"


def check_size(size: int) -> None:
    if size > FILE_BYTES:
        raise UnreadableError(
            f"it is larger than the limit of {FILE_BYTES // MB} MB; "
            "split it, or send only the part that matters"
        )


def check_text_length(characters: int) -> None:
    if characters > TEXT_CHARACTERS:
        raise UnreadableError(
            f"it expands to more than the limit of {TEXT_CHARACTERS:,} characters; "
            "split it, or send only the part that matters"
        )


def check_pages(count: int) -> None:
    if count > PAGES:
        raise UnreadableError(
            f"it has {count:,} pages, and the limit is {PAGES:,}; split it into several files"
        )


def check_attachments(count: int) -> None:
    if count > ATTACHMENTS:
        raise UnreadableError(
            f"it has more than the limit of {ATTACHMENTS} attachments; send them as separate files"
        )


def check_nesting(depth: int) -> None:
    if depth > NESTING:
        raise UnreadableError(
            f"it is inside more than the limit of {NESTING} emails; send it as a separate file"
        )
