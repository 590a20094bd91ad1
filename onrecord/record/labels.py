"""Summaries that stay readable in Temporal's UI. Workflows import this."""


class _Readable(str):
    # The mark is on the type, where no text can imitate it. It is an attribute because the
    # workflow sandbox may load its own copy of this class, which `isinstance` would not know.
    onrecord_readable = True


def readable(summary: str) -> str:
    """Mark a summary made only of enums, numbers and ids, so that the codec leaves it alone.

    Call it last: joining or formatting the result gives ordinary text, which is encrypted.
    """
    return _Readable(summary)


def is_readable(value: object) -> bool:
    """Also true of a model whose class has the mark, because none of its fields can hold text."""
    return hasattr(type(value), "onrecord_readable")
