"""How the time and memory of reading grow from a 20-page to a 200-page document.

    python -m benchmarks.intake

Linear growth gives ratios of 10. Each reading runs in a fresh process, after a one-page reading
that loads the libraries. Time is CPU time. The heap is Python's peak, which leaves out libraries'
own memory; the process is the peak resident size, which includes it and the interpreter's.
"""

import multiprocessing
import resource
import sys
import time
import tracemalloc
from collections.abc import Callable

import msgforge

from onrecord.intake.detection import detect
from onrecord.intake.isolation import parse
from onrecord.intake.redaction import redact
from onrecord.intake.text import read_text
from tests.support import documents

SIZES = (20, 200)
RUNS = 2

_PARAGRAPH = "<text:p>{}</text:p>"
_ROW = f"<table:table-row><table:table-cell>{_PARAGRAPH}</table:table-cell></table:table-row>"
_ARCHIVE = (
    "Content-Type: multipart/related; boundary=B\n\n"
    "--B\nContent-Type: text/html\nContent-Location: a.html\n"
)

Pages = list[list[str]]


def _lines(pages: Pages) -> list[str]:
    return [line for page in pages for line in page]


FORMATS: dict[str, Callable[[Pages], bytes]] = {
    "pdf": lambda pages: documents.pdf(*map("\n".join, pages)),
    "docx": lambda pages: documents.word(*_lines(pages)),
    "xlsx": lambda pages: documents.workbook(line.split() for line in _lines(pages)),
    "xls": lambda pages: documents.old_workbook(line.split() for line in _lines(pages)),
    "odt": lambda pages: documents.open_document("".join(map(_PARAGRAPH.format, _lines(pages)))),
    "ods": lambda pages: documents.open_document(
        f"<table:table>{''.join(map(_ROW.format, _lines(pages)))}</table:table>", "", "spreadsheet"
    ),
    "rtf": lambda pages: "\\par ".join(["{\\rtf1", *_lines(pages), "}"]).encode(),
    "msg": lambda pages: msgforge.Message("A", text_body="\n".join(_lines(pages))).as_bytes(),
    "mht": lambda pages: "\n<p>".join([_ARCHIVE, *_lines(pages)]).encode(),
    "html": lambda pages: "<p>".join(["<html>", *_lines(pages)]).encode(),
    "eml": lambda pages: documents.email("\n".join(_lines(pages)), subject="Re: A"),
    "txt": lambda pages: "\n".join(_lines(pages)).encode(),
}


def read_and_redact(data: bytes, name: str) -> None:
    kind = detect(data, name)
    redact((read_text(data, name) if kind == "text" else parse(kind, data)).content)


def seconds_and_resident(warm_up: bytes, data: bytes, name: str) -> tuple[float, float]:
    read_and_redact(warm_up, name)
    started = time.process_time()
    read_and_redact(data, name)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak / (2**20 if sys.platform == "darwin" else 2**10)


def heap(warm_up: bytes, data: bytes, name: str) -> float:
    read_and_redact(warm_up, name)
    tracemalloc.start()
    read_and_redact(data, name)
    return tracemalloc.get_traced_memory()[1] / 2**20


def main() -> None:
    print("| Format | Time ratio | Heap ratio | Process ratio | At 200 pages |")
    print("| --- " * 5 + "|")
    # A fork server, because a process that is spawned from this one inherits its peak.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for suffix, make in FORMATS.items():
            warm_up, *files = (make(list(map(documents.prose, range(n)))) for n in (1, *SIZES))
            jobs = [(warm_up, data, f"document.{suffix}") for data in files]
            (short, small), (long, large) = (
                min(pool.apply(seconds_and_resident, job) for _ in range(RUNS)) for job in jobs
            )
            low, high = (pool.apply(heap, job) for job in jobs)
            print(
                f"| {suffix} | {long / short:.1f} | {high / low:.1f} | {large / small:.2f} "
                f"| {long:.1f} s, {large:.0f} MB |"
            )


if __name__ == "__main__":
    main()
