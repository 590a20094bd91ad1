"""When text counts as hidden from a reader, the same in every format."""

import re

Colour = tuple[float, float, float]
"""Red, green and blue, from 0 to 255."""

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)

# Fine print goes down to about 5 points, and pale grey captions differ from white by about 50.
SMALLEST_POINTS = 3.5
LEAST_CONTRAST = 24

_PRIVATE_USE = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")


def blends_in(ink: Colour | None, background: Colour | None) -> bool:
    """None is a colour that is not known, such as a picture's, and gets the benefit of doubt."""
    if ink is None or background is None:
        return False
    return max(abs(a - b) for a, b in zip(ink, background, strict=True)) < LEAST_CONTRAST


def from_hex(value: str | None) -> Colour | None:
    """From RRGGBB, #RRGGBB or Excel's AARRGGBB."""
    if not (match := re.fullmatch(r"#?(?:\w\w)?([0-9A-Fa-f]{6})", value or "")):
        return None
    red, green, blue = bytes.fromhex(match[1])
    return red, green, blue


def without_icons(text: str) -> str:
    """Icon fonts put pictures at private code points, which mean nothing outside the font."""
    return _PRIVATE_USE.sub("", text)
