"""One eval, from a labelled set to its report."""

import hashlib
from collections.abc import MutableMapping
from contextlib import ExitStack, closing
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
from onrecord.evals.report import Calibrated, Partial, Report, Spent
from onrecord.evals.spending import Cap, CapReached, Purse, cost_of
from onrecord.evals.trials import run_trials
from onrecord.frozen import Frozen
from onrecord.rubrics.schema import Budget
from onrecord.settings import Settings, cache_folder


class Options(Frozen):
    split: str | None = None
    limit: int | None = None
    calibrate_on: Dataset | None = None
    folds: int = 5
    trials: int = 1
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
    model, cases = settings.model, dataset.narrowed(options.split, options.limit).cases
    models.check_model(model, settings, credentials=True)
    provider, _, name = model.partition(":")
    is_local = provider == "local"
    if options.calibrate_on and model != "local":
        raise InputError(f"only the model local can be calibrated, not {model}; use --model local")
    if options.interviews:
        check_interviewable(dataset.name, dataset.cases)
    purse = Purse(options.cap, settings.prices.get(model, (0, 0) if is_local else None))
    # The local model already uses every core for one call.
    concurrency = options.concurrency or (1 if is_local else 4)

    with ExitStack() as stack:

        def cache(name: str) -> MutableMapping[str, bytes]:
            path = cache_folder() / "evals" / f"{name}-1.sqlite"
            return stack.enter_context(closing(Cache(path))) if options.cache else {}

        calls = Calls(purse, cache("calls"), _scope(provider), patience=8 + 4 * concurrency)
        calibration, fitted = None, dict[str, Assessor]()
        assessor: Assessor
        if is_local:
            from onrecord.assessors.local.assessor import LocalAssessor
            from onrecord.evals.calibrating import fit_folds

            assessor = local = LocalAssessor(settings, name or None, scores=cache("scores"))
            if examples := options.calibrate_on:
                calibration, fitted = await fit_folds(
                    local, cases, examples, options.folds, calls, progress
                )
        else:
            assessor = models.assessor_for(model, settings)
        bench = Bench(lambda case: fitted.get(case.id, assessor), calls, concurrency, progress)
        # Scores that the local model has kept from other work would flatter its speed.
        timed = not is_local or not (options.cache or calibration)
        return await measure(dataset, bench, options, calibration=calibration, timed=timed)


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
    calls, trials, interviews, partial = bench.calls, None, None, None
    if calls.last_error and not (calls.answered or calls.recalled):
        raise OnrecordError(f"no call to the model succeeded: {calls.last_error}")
    if not results:
        raise OnrecordError(f"no case was finished: {bench.stopped}")

    judged = marker.mark(cases, results)
    if options.trials > 1:
        trials = await run_trials(bench, marker, cases, judged, options.trials)
    if options.interviews:
        interviews = await run_interviews(bench, marker, cases, options.per_criterion, timed)
    if stop := bench.stopped:
        cause = "cap" if isinstance(stop, CapReached) else "model"
        partial = Partial(cause=cause, message=str(stop), cases_wanted=len(cases))

    found, spent = figures.figures(judged), calls.purse.spent
    setup = bench.assessor_for(cases[0]).setup()
    return Report(
        dataset=dataset.name,
        split=options.split,
        model=calibration.model if calibration else setup.model,
        setup=setup,
        cases=len(results),
        partial=partial,
        accuracy=found.model.accuracy.value,
        macro_f1=found.model.macro_f1.value,
        calibration=calibration,
        spent=Spent(
            usage=spent, cost=cost_of(spent, calls.purse.price), cached_calls=calls.recalled
        ),
        assessment=found,
        trials=trials,
        interviews=interviews,
        failures=figures.mistakes(judged),
    )


def _scope(provider: str) -> str:
    """One name may be two models on two servers. The local model's code is part of the model."""
    if provider != "local":
        return endpoints.base_url("openai" if provider == "openai" else "anthropic") or ""
    folders = (files("onrecord.assessors"), files("onrecord.assessors.local"))
    sources = sorted(f.read_bytes() for each in folders for f in each.iterdir() if f.is_file())
    return hashlib.sha256(b"".join(sources)).hexdigest()
