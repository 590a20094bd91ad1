"""Runs interviews under faults, then checks the guarantees of docs/reliability.md."""

import argparse
import asyncio
import logging
import os
import shutil
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from temporalio.runtime import Runtime, TelemetryConfig

from tests.chaos.deployment import Deployment
from tests.chaos.faults import FULL_DECK, SHORT_DECK
from tests.chaos.run import Load, run

SHORT_LOAD = Load(cases=12, turns=120, seats=9, asides=3, mailers=3)
FULL_LOAD = Load(cases=208, turns=5000, seats=18, asides=34, mailers=3)
_SHOWN = 10


def main():
    options = _options()
    folder, began = Path(tempfile.mkdtemp(prefix="onrecord-chaos-")), time.monotonic()
    _isolate(folder)
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=None)))  # It logs each retry.

    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns at each login.

    def say(text):
        print(f"{time.monotonic() - began:4.0f} s  {text}", file=sys.stderr, flush=True)

    say(f"seed {options.seed}; the servers' data and logs are in {folder}")
    workers, webs = 2, 1 if options.short else 2
    load = SHORT_LOAD if options.short else FULL_LOAD
    load = replace(load, cases=options.cases or load.cases, turns=options.turns or load.turns)
    with Deployment(folder, options.seed, workers, webs) as deployment:
        deployment.start()
        report = asyncio.run(
            run(
                deployment,
                load=load,
                deck=SHORT_DECK if options.short else FULL_DECK,
                rounds=options.rounds,
                seed=options.seed,
                patience=options.patience,
                say=say,
            )
        )
    _print(report)
    say(f"{sum(os.times()[:4]) / 60:.1f} minutes of CPU, in all of the run's processes")
    say("passed" if report.ok else f"FAILED; see {folder}")
    if report.ok and not options.keep:
        shutil.rmtree(folder)
    return 0 if report.ok else 1


def _options():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--short", action="store_true", help="120 turns and 7 faults")
    parser.add_argument("--cases", type=int, help="interviews open at the start (208)")
    parser.add_argument("--turns", type=int, help="the fewest turns (5000)")
    parser.add_argument(
        "--rounds", type=int, default=1, help="how often each kind of fault strikes (1)"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--patience", type=float, default=330, help="idle seconds before a case is stuck (330)"
    )
    parser.add_argument("--keep", action="store_true", help="keep the logs of a run that passes")
    return parser.parse_args()


def _isolate(folder):
    """Nothing in the run can reach the developer's home, accounts or deployments."""
    prefixes = ("ONRECORD_", "TEMPORAL_", "AWS_", "OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_")
    for name in [name for name in os.environ if name.upper().startswith(prefixes)]:
        del os.environ[name]
    os.environ.update(
        ONRECORD_HOME=str(folder / "home"),
        TEMPORAL_CONFIG_FILE=os.devnull,
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
    )


def _print(report):
    for heading, counts in report.counts.items():
        print(f"\n{heading}")
        for name, count in counts.items():
            print(f"{count:8,}  {name}")
    print("\nCheck         Violations  Planted fault")
    for name, found in report.violations.items():
        print(f"{name:14}{len(found):10}  {'caught' if report.caught[name] else 'MISSED'}")
    for name, found in report.violations.items():
        for each in found[:_SHOWN]:
            print(f"{name}: {each}")


if __name__ == "__main__":
    sys.exit(main())
