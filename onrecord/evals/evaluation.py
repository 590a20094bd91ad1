"""One eval, from a labelled set to its report."""

import hashlib
from collections.abc import Iterator, MutableMapping
from contextlib import ExitStack, closing, contextmanager
from importlib.resources import files

from onrecord.assessors import endpoints, models
from onrecord.assessors.base import Assessor
from onrecord.errors import InputError, OnrecordError
from onrecord.evals import figures
from onrecord.evals.assessment import Marker, assess
from onrecord.evals.bench import Bench, Progress
from onrecord.evals.cache import Cache
from onrecord.evals.calls import Calls
from onrecord.evals.datasets import Dataset
from onrecord.evals.interviews import check_interviewable, run_interviews
from onrecord.evals.report import Calibrated, Report
from onrecord.evals.second_looks import run_second_looks
from onrecord.evals.spending import Cap, Purse
from onrecord.evals.trials import run_trials
from onrecord.evals.values import value_figures
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import Budget
from onrecord.settings import Settings, cache_folder


class Options(Frozen):
    split: str | None = None
    limit: int | None = None
    calibrate_on: Dataset | None = None
    folds: int = 5
    trials: int = 1
    second_look: bool = False
    interviews: bool = False
    per_criterion: int = Budget().per_criterion
    concurrency: int | None = None
    cap: Cap = Cap()
    cache: bool = True


async def evaluate(
    dataset: Dataset,
    settings: Settings,
    options: Options,
    progress: Progress = lambda stage, done, total: None,
) -> Report:
    """Evaluates the model that the settings name."""
    cases = dataset.narrowed(options.split, options.limit).cases
    if options.calibrate_on and settings.model != "local":
        raise InputError(
            f"only the model local can be calibrated, not {settings.model}; use --model local"
        )
    if options.interviews:
        check_interviewable(dataset.name, dataset.cases)

    with open_bench(settings, options, progress) as bench:
        calibration, plain = None, bench.assessor_for(cases[0].id)
        if examples := options.calibrate_on:
            from onrecord.assessors.local.assessor import LocalAssessor
            from onrecord.evals.calibrating import fit_folds

            assert isinstance(plain, LocalAssessor)
            calibration, fitted = await fit_folds(
                plain, cases, examples, options.folds, bench.calls, progress
            )
            bench.assessor_for = lambda id: fitted.get(id, plain)
        # Scores that the local model has kept from other work would flatter its speed.
        timed = not _is_local(settings) or not (options.cache or calibration)
        return await measure(dataset, bench, options, calibration=calibration, timed=timed)


@contextmanager
def open_bench(settings: Settings, options: Options, progress: Progress) -> Iterator[Bench]:
    """The model that the settings name, behind the cache and the cap."""
    model, is_local = settings.model, _is_local(settings)
    models.check_model(model, settings, credentials=True)
    provider, _, name = model.partition(":")
    purse = Purse(options.cap, settings.prices.get(model, (0, 0) if is_local else None))
    # The local model already uses every core for one call.
    concurrency = options.concurrency or (1 if is_local else 4)

    with ExitStack() as stack:

        def cache(name: str) -> MutableMapping[str, bytes]:
            path = cache_folder() / "evals" / f"{name}-1.sqlite"
            return stack.enter_context(closing(Cache(path))) if options.cache else {}

        calls = Calls(purse, cache("calls"), _scope(provider), patience=8 + 4 * concurrency)
        assessor: Assessor
        if is_local:
            from onrecord.assessors.local.assessor import LocalAssessor

            assessor = LocalAssessor(settings, name or None, scores=cache("scores"))
        else:
            assessor = models.assessor_for(model, settings)
        yield Bench(lambda id: assessor, calls, concurrency, progress)


async def measure(
    dataset: Dataset,
    bench: Bench,
    options: Options,
    *,
    calibration: Calibrated | None = None,
    timed: bool = True,
) -> Report:
    """Evaluates whatever assessor the bench has."""
    cases, marker = dataset.narrowed(options.split, options.limit).cases, Marker(dataset.cases)
    results = await bench.each("assessing", cases, lambda case: assess(case, bench.caller(case)))
    looks, trials, interviews = None, None, None
    bench.require_a_reply()
    if not results:
        raise OnrecordError(f"no case was finished: {bench.stopped}")

    judged = marker.mark(cases, results)
    if options.second_look:
        looks = await run_second_looks(bench, judged)
    if options.trials > 1:
        trials = await run_trials(bench, marker, cases, judged, options.trials)
    if options.interviews:
        interviews = await run_interviews(bench, marker, cases, options.per_criterion, timed)

    found, setup = figures.figures(judged), bench.assessor_for(cases[0].id).setup()
    values = value_figures(judged)
    return Report(
        dataset=dataset.name,
        split=options.split,
        model=calibration.model if calibration else setup.model,
        setup=setup,
        cases=len(results),
        partial=bench.partial(len(cases)),
        accuracy=found.model.accuracy.value,
        macro_f1=found.model.macro_f1.value,
        value_accuracy=values.right.estimate.value if values and values.right.estimate else None,
        values=values,
        calibration=calibration,
        spent=bench.spent(),
        assessment=found,
        second_looks=looks,
        trials=trials,
        interviews=interviews,
        failures=figures.mistakes(judged),
    )


def _is_local(settings: Settings) -> bool:
    return settings.model.partition(":")[0] == "local"


def _scope(provider: str) -> str:
    """One name may be two models on two servers. The local model's code is part of the model."""
    if provider != "local":
        return endpoints.server(provider)
    folders = (files("onrecord.assessors"), files("onrecord.assessors.local"))
    sources = sorted(f.read_bytes() for each in folders for f in each.iterdir() if f.is_file())
    return hashlib.sha256(b"".join(sources)).hexdigest()
