"""`onrecord rubric`: draft, check, test, list and copy rubrics."""

import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from onrecord.cli.drafting import new
from onrecord.cli.running import AsJson, Model, print_json

if TYPE_CHECKING:
    from onrecord.rubrics.schema import Action, Criterion, Rubric

app = typer.Typer(help="Draft, check, test, list and copy rubrics.", no_args_is_help=True)
app.command()(new)

_SPOKEN = ("closing", "faq", "translations", "examples")

Source = Annotated[
    str,
    typer.Argument(metavar="RUBRIC", help="A YAML, JSON, CSV or XLSX file, or a shipped name."),
]


@app.command()
def check(source: Source, as_json: AsJson = False) -> None:
    """Print the rubric as understood, then any warnings."""
    from onrecord.rubrics.loading import load_rubric
    from onrecord.rubrics.warnings import warnings_for

    warnings: list[str] = []
    rubric = load_rubric(source, on_warning=warnings.append)
    warnings += warnings_for(rubric)
    if as_json:
        fields = rubric.model_dump(mode="json")
        print_json({**fields, "digest": rubric.sha256(), "warnings": warnings})
    else:
        verdict = [f"warning: {each}" for each in warnings] or ["No warnings."]
        _print_lines([*_describe(rubric), "", *verdict])


@app.command()
def test(source: Source, model: Model = None, as_json: AsJson = False) -> None:
    """Play the rubric's example conversations. Exits with 1 if one ends otherwise than expected."""
    import asyncio

    from onrecord.assessors.models import assessor_for, check_model
    from onrecord.errors import InputError
    from onrecord.gate.examples import run_examples
    from onrecord.rubrics.loading import load_rubric
    from onrecord.settings import Settings

    rubric, settings = load_rubric(source), Settings.load()
    if not rubric.examples:
        raise InputError(f'rubric "{rubric.name}" has no examples to test; see docs/gate.md')
    model = model or settings.model
    check_model(model, settings, credentials=True)
    results = asyncio.run(run_examples(rubric, model, assessor_for(model, settings)))
    failed = [each for each in results if each.problems]
    if as_json:
        print_json(results)
    else:
        for each in results:
            _print_lines([f"{'FAILED' if each.problems else 'ok':6}  {each.name}"])
            _print_lines([f"        {problem}" for problem in each.problems])
            lines = each.lines if each.problems else ()
            _print_lines([f"          {line.heading}: {line.text}" for line in lines])
        _print_lines([f"{len(results) - len(failed)} of {len(results)} hold with {model}."])
    raise typer.Exit(bool(failed))


@app.command("list")
def list_shipped(as_json: AsJson = False) -> None:
    """List the shipped rubrics."""
    from onrecord.rubrics.loading import load_rubric, shipped_names

    rubrics = [load_rubric(name) for name in shipped_names()]
    if as_json:
        print_json([each.model_dump(include={"name", "title", "description"}) for each in rubrics])
    else:
        width = max(len(each.name) for each in rubrics)
        _print_lines([f"{each.name:{width}}  {each.title or ''}" for each in rubrics])


@app.command()
def show(source: Source) -> None:
    """Print a rubric as YAML, to copy and edit."""
    from onrecord.rubrics.loading import dump_rubric, load_rubric, shipped_text

    # As bytes, so that a redirected copy is UTF-8 whatever the terminal's encoding.
    typer.echo((shipped_text(source) or dump_rubric(load_rubric(source))).encode(), nl=False)


@app.command()
def schema() -> None:
    """Print the JSON Schema for editors."""
    from onrecord.rubrics.json_schema import rubric_json_schema

    print_json(rubric_json_schema())


def _print_lines(lines: list[str]) -> None:
    """Plain text, with no markup to misread and no control character left to act."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
        typer.echo(shown.encode(encoding, "backslashreplace").decode(encoding))


def _describe(rubric: "Rubric") -> Iterator[str]:
    from onrecord.rubrics.schema import format_duration

    yield f"{rubric.name}: {rubric.title}" if rubric.title else rubric.name
    budget = rubric.budget.model_dump(mode="json")
    yield _row("digest", rubric.sha256())
    yield _row(
        "budget", ", ".join(f"{k} {'unlimited' if v is None else v}" for k, v in budget.items())
    )
    if bands := rubric.decision:
        yield _row(
            "decision", f"pass from {_share(bands.passing)}, reject under {_share(bands.reject)}"
        )
    yield _row("assessment", f"{rubric.assessment}, with {rubric.wording} wording")
    yield _row("record", f"{rubric.record}, kept {format_duration(rubric.retention)}")
    shown = {"name", "title", "criteria", "variants", "budget", "decision", "assessment", "wording"}
    others = rubric.model_dump(
        mode="json", exclude_defaults=True, exclude={*shown, "record", "retention", *_SPOKEN}
    )
    for key, value in others.items():
        yield _row(key, _as_text(value))
    yield from _for_respondents(rubric)
    yield from (_row("example", each.name) for each in rubric.examples)
    for variant in rubric.variants or (None,):
        criteria = rubric.criteria_for(variant.id if variant else None)
        total = sum(each.weight for each in criteria if each.scored)
        yield ""
        yield f"Variant {variant.id}, when: {variant.when}" if variant else "Criteria"
        for criterion in criteria:
            yield f"  {criterion.id}: {_standing(criterion, total)}"
            # A shared criterion's share differs by variant, but its wording is given only once.
            if variant is None or variant is rubric.variants[0] or criterion in variant.criteria:
                yield from (f"    {line}" for line in _wording(criterion))


def _for_respondents(rubric: "Rubric") -> Iterator[str]:
    closing = rubric.closing
    if isinstance(closing, str):
        yield _row("closing", closing)
    elif closing:
        for outcome, text in closing.model_dump(exclude_none=True).items():
            yield _row("closing", f"if {outcome}: {text}")
    for entry in rubric.faq:
        yield _row("faq", entry.question)
        yield _row("", entry.answer)
    for language, translation in rubric.translations.items():
        yield _row("translation", language)
        fields = translation.model_dump(mode="json", exclude_defaults=True)
        for id, words in fields.pop("criteria", {}).items():
            fields |= {f"{id}.{key}": text for key, text in words.items()}
        yield from (_row("", f"{key}: {_as_text(value)}") for key, value in fields.items())


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _row(label: str, value: str) -> str:
    return f"  {label:11} {' '.join(value.split())}"


def _share(share: float) -> str:
    return f"{share * 100:.3g}%"


def _standing(criterion: "Criterion", total: float) -> str:
    need = "must have" if criterion.must_have else "required" if criterion.required else "optional"
    if not criterion.scored:
        return f"{need}, not scored"
    return f"{need}, weight {criterion.weight:g} ({_share(criterion.weight / total)})"


def _wording(criterion: "Criterion") -> Iterator[str]:
    yield from criterion.text.splitlines()
    for key in ("label", "question", "help", "why", "example"):
        if words := getattr(criterion, key):
            yield f"{key}: {words}"
    for level, text in sorted(criterion.levels.items()):
        yield f"level {level}: {text}"
    if criterion.levels:
        yield f"bar: sufficient from level {criterion.sufficient_at}"
    if spec := criterion.value:
        given = spec.model_dump(mode="json", exclude_defaults=True)
        yield "value: " + ", ".join(f"{key} {_as_text(each)}" for key, each in given.items())
    for id, answers in criterion.applies_if.items():
        yield f"only if {id} is {' or '.join(answers)}"
    if criterion.accept:
        yield f"accept: {', '.join(criterion.accept)}"
    if check := criterion.check:
        yield f"check: {check.pattern or json.dumps(check.json_schema, ensure_ascii=False)}"
    for state, actions in criterion.actions.items():
        yield f"when {state}: {', then '.join(map(_action, actions)) or 'nothing'}"


def _action(action: "Action") -> str:
    from onrecord.rubrics.schema import CallTool

    if isinstance(action, str):
        return action
    return f"call {action.tool}" if isinstance(action, CallTool) else f'send "{action.message}"'
