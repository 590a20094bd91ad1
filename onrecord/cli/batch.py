"""Screening many subjects: the command, and its table of results."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer

from onrecord.cli.progress import progress
from onrecord.cli.running import print_json, say, with_client
from onrecord.client import Client
from onrecord.client.screenings import Screened
from onrecord.errors import InputError
from onrecord.rubrics.schema import Rubric
from onrecord.subjects import read_subjects
from onrecord.tables.writing import Cell, write_csv

_COLUMNS = (
    *("subject", "decision", "needs_confirmation", "score", "coverage", "lower_bound"),
    *("upper_bound", "gaps", "outcome", "case", "head", "error"),
)


def screen_batch(
    rubric: Rubric | str,
    source: Path,
    output: Path | None,
    model: str | None,
    context: dict[str, str],
    concurrency: int,
    as_json: bool,
) -> None:
    if output:
        _check_output(output, source)

    async def screen(client: Client) -> list[Screened]:
        variants = [variant.id for variant in (await client.rubric(rubric)).variants]
        subjects = read_subjects(source, variants)
        results = []
        with progress("Screening", as_json=as_json) as show:
            show(0, len(subjects))
            async for result in client.screen_all(
                rubric, subjects, model=model, context=context, concurrency=concurrency
            ):
                results.append(result)
                show(len(results), len(subjects))
        order = {each.place: number for number, each in enumerate(subjects)}
        return sorted(results, key=lambda result: order[result.place])

    results = with_client(screen)
    if output:
        _write(output, results)
    if as_json:
        print_json([_as_json(result) for result in results])
    elif not output:
        for result in results:
            say(_line(result))
    for result in results:
        if result.error:
            say(f"{result.place}: {result.error}", err=True)
    say(_summary(results), err=True)
    if any(result.error for result in results):
        raise typer.Exit(1)


def _check_output(output: Path, source: Path) -> None:
    if output.suffix.lower() not in (".csv", ".jsonl"):
        raise InputError(f"{output}: results are written as .csv or .jsonl")
    if output.is_dir() or not os.access(output.absolute().parent, os.W_OK):
        raise InputError(f"{output} cannot be written; name a file in a folder that exists")
    if output.resolve().is_relative_to(source.resolve()):
        raise InputError(
            f"{output} would overwrite the subjects, or be read as one; put it elsewhere"
        )


def _write(output: Path, results: Sequence[Screened]) -> None:
    if output.suffix.lower() == ".jsonl":
        output.write_text("".join(json.dumps(_as_json(each)) + "\n" for each in results))
        return
    # Without the byte order mark, Excel misreads every accented name.
    with output.open("w", newline="", encoding="utf-8-sig") as file:
        write_csv(file, _rows(results))


def _as_json(result: Screened) -> dict[str, object]:
    case = result.case.model_dump(mode="json") if result.case else {"case": None, "decision": None}
    return {**case, "subject": result.subject, "error": result.error}


def _rows(results: Sequence[Screened]) -> Iterator[Sequence[Cell]]:
    criteria = list(dict.fromkeys(id for each in results if each.case for id in each.case.criteria))
    yield [*_COLUMNS, *(f"{id} state" for id in criteria)]
    for result in results:
        if (case := result.case) is None:
            yield [
                result.subject,
                *[None] * (len(_COLUMNS) - 2),
                result.error,
                *[None] * len(criteria),
            ]
            continue
        yield [
            *(result.subject, case.decision, case.needs_confirmation, case.score, case.coverage),
            *(*case.bounds, " ".join(case.gaps), case.outcome, case.case, case.head, None),
            *(case.criteria[id].state.value if id in case.criteria else None for id in criteria),
        ]


def _line(result: Screened) -> str:
    if (case := result.case) is None:
        return f"{'failed':<7} {result.subject or result.place}"
    lower, upper = case.bounds
    gaps = f"  gaps: {', '.join(case.gaps)}" if case.gaps else ""
    decision = f"{case.decision or case.status:<7} {lower:4.0%} to {upper:4.0%}"
    return f"{decision}  {case.case}  {result.subject}{gaps}"


def _summary(results: Sequence[Screened]) -> str:
    counts = Counter(
        (each.case.decision or each.case.status) if each.case else "failed" for each in results
    )
    summary = ", ".join(f"{count} {what}" for what, count in sorted(counts.items()))
    if waiting := sum(bool(each.case and each.case.needs_confirmation) for each in results):
        summary += f". Rejections to confirm with `onrecord approve CASE --by NAME`: {waiting}"
    return f"{summary}."
