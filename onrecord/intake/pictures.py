"""Screenshots, photos and scans: read by OCR if that is installed, and otherwise kept unread."""

import hashlib
import io
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from itertools import islice
from typing import Any

from PIL import Image, ImageOps, ImageSequence

from onrecord.errors import UnreadableError
from onrecord.intake import limits
from onrecord.intake.extraction import Extraction, extracted, versions
from onrecord.intake.layout import Segment, reading_order

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "AVIF")
_LONGEST_SIDE = 2000


def read_picture(data: bytes) -> Extraction:
    if data[4:8] == b"ftyp" and b"avif" not in data[:32]:  # HEIC has no permissive decoder.
        return scanned(data, "image/heic", [])
    try:
        picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        picture.load()
    except Image.DecompressionBombError:
        raise UnreadableError("it has more than the limit of 178 megapixels; shrink it") from None
    except OSError:
        raise UnreadableError("it is a damaged or incomplete picture; send it again") from None
    frames = ImageSequence.Iterator(picture) if picture.format == "TIFF" else [picture]
    media_type = "image/jpeg" if picture.format == "MPO" else Image.MIME[picture.format or ""]
    pages = [recognise(frame) for frame in islice(frames, limits.OCR_PAGES)]
    return scanned(data, media_type, pages, getattr(picture, "n_frames", 1) > limits.OCR_PAGES)


def scanned(data: bytes, media_type: str, pages: Iterable[str], more: bool = False) -> Extraction:
    """`pages` are what OCR found, and `more` says that there were pages past its limit."""
    # Evidence is compared by its text, so the digest keeps two pictures from passing for one.
    name = f"Picture {hashlib.sha256(data).hexdigest()[:8]}"
    if not (text := "\n\n".join(filter(None, pages))):
        cause = "OCR read no text in it" if has_ocr() else "reading it takes the ocr extra"
        warning = f"it is a picture, kept for a person to look at and not redacted; {cause}"
        above = f"[{name}, not read]"
        return extracted("", media_type, "picture/1", above=above, warnings=[warning], unread=True)
    warnings = ["its text was read by OCR, which can misread letters and figures"]
    warnings += [f"only its first {limits.OCR_PAGES} pages were read"] * more
    extractor = versions("ocr/1", "rapidocr")
    return extracted(text, media_type, extractor, above=f"[{name}, read by OCR]", warnings=warnings)


def is_ornament(data: bytes) -> bool:
    """Whether it is a picture as small as a logo or a tracking pixel."""
    with suppress(OSError, ValueError, Image.DecompressionBombError):
        width, height = Image.open(io.BytesIO(data), formats=_FORMATS).size
        return max(width, height) <= 320 and width * height < 30_000
    return False


def has_ocr() -> bool:
    return find_spec("rapidocr") is not None


def recognise(picture: Image.Image) -> str:
    """The text in reading order, or nothing without the `ocr` extra."""
    if not has_ocr():
        return ""
    upright = ImageOps.exif_transpose(picture).convert("RGBA")
    upright.thumbnail((_LONGEST_SIDE, 4 * _LONGEST_SIDE))
    flat = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    found = _engine()(flat.convert("RGB"))
    segments = []
    for order, text in enumerate(found.txts or ()):
        (left, top), _, (right, _), (_, bottom) = found.boxes[order].tolist()
        segments.append(Segment(text, left, right, bottom, max(bottom - top, 1), order))
    return reading_order([segment for segment in segments if segment.text.strip()])


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # Each thread reserves address space, which counts against the memory limit.
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    return RapidOCR(params=threads)
