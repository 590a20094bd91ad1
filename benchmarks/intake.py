"""How the time and memory of reading grow from a 20-page to a 200-page document.

    python -m benchmarks.intake

Linear growth gives ratios of 10. Each reading runs in a fresh process, after a one-page reading
that loads the libraries. Time is CPU time, and memory is the growth of the peak resident size.
"""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable

from onrecord.intake.detection import detect
from onrecord.intake.isolation import parse
from onrecord.intake.redaction import redact
from onrecord.intake.text import read_text
from tests.support import documents

SIZES = (20, 200)
RUNS = 3

Pages = list[list[str]]


def _lines(pages: Pages) -> list[str]:
    return [line for page in pages for line in page]


FORMATS: dict[str, Callable[[Pages], bytes]] = {
    "pdf": lambda pages: documents.pdf(*map("\n".join, pages)),
    "docx": lambda pages: documents.word(*_lines(pages)),
    "xlsx": lambda pages: documents.workbook(line.split() for line in _lines(pages)),
    "html": lambda pages: "<p>".join(["<html>", *_lines(pages)]).encode(),
    "eml": lambda pages: documents.email("\n".join(_lines(pages))),
    "txt": lambda pages: "\n".join(_lines(pages)).encode(),
}


def read_and_redact(data: bytes, name: str) -> None:
    kind = detect(data, name)
    redact((read_text(data, name) if kind == "text" else parse(kind, data)).content)


def measure(warm_up: bytes, data: bytes, name: str) -> tuple[float, float, float]:
    """Seconds, and the peak in megabytes before and after."""
    read_and_redact(warm_up, name)
    before, started = _peak_megabytes(), time.process_time()
    read_and_redact(data, name)
    return time.process_time() - started, before, _peak_megabytes()


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    print(
        "| Format | Seconds, 20 pages | 200 pages | Ratio | Added MB, 20 pages | 200 pages | Peak ratio |"
    )
    print("| --- " * 7 + "|")
    # A fork server, because a process that is spawned from this one inherits its peak.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for suffix, make in FORMATS.items():
            warm_up, *files = (make(list(map(documents.prose, range(n)))) for n in (1, *SIZES))
            (short, base, low), (long, later_base, high) = (
                min(pool.apply(measure, (warm_up, data, f"a.{suffix}")) for _ in range(RUNS))
                for data in files
            )
            print(
                f"| {suffix} | {short:.3f} | {long:.3f} | {long / short:.1f} "
                f"| {low - base:.1f} | {high - later_base:.1f} | {high / low:.2f} |"
            )


if __name__ == "__main__":
    main()
