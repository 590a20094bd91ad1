"""Fuzzes our parsers under coverage guidance. It needs `pip install atheris`."""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

_SLOWEST_INPUT_SECONDS = 60
# Values that a byte-level mutation would take hours to hit on.
_WORDS = (
    *("null", "true", "[]", "{}", "-1", "1e999", "NaN", ".inf", "9" * 30, r"\ud800", r"\u0000"),
    *("&a ", "*a", "!!binary ", "<<: ", "? ", "²", "٣", "\u2028", "\ufeff", "&#0;", "=?utf-8?b?"),
)
# An attribute's value, an element's text, an empty element, or what follows a colon.
_VALUE = re.compile(rb'(?<==")[^"]*|(?<=>)[^<>]+(?=<)|<[^<>="]+(?: \S+="[^"]*")?/>|(?<=: )[^,}\n]+')


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help="by default, all of tests/fuzz/targets.py")
    parser.add_argument("--inputs", type=int, default=10_000, help="for each target (10,000)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--input", type=Path, help="run one target on this saved input alone")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return _fuzz(*options.targets, options.child, options)

    from tests.fuzz.targets import TARGETS

    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    if options.input:
        return TARGETS[options.targets[0]].check(options.input.read_bytes())
    if not find_spec("atheris"):
        parser.error("atheris is not installed; run `pip install atheris`")
    folder = Path(tempfile.mkdtemp(prefix="onrecord-fuzz-"))
    passed = [
        _run(name, TARGETS[name], folder / name, options) for name in options.targets or TARGETS
    ]
    if all(passed):
        shutil.rmtree(folder)
    return 0 if all(passed) else 1


def _run(name, target, folder, options):
    """In a process of its own, because libFuzzer ends the one that it runs in."""
    (folder / "corpus").mkdir(parents=True)
    for number, sample in enumerate(target.samples()):
        (folder / "corpus" / str(number)).write_bytes(sample)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in _WORDS)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))
    limits = [f"--inputs={options.inputs}", f"--seed={options.seed}"]
    command = [sys.executable, "-m", "tests.fuzz", name, f"--child={folder}", *limits]
    with (folder / "log").open("wb") as log:
        status = subprocess.run(command, stdout=log, stderr=log).returncode
    runs = re.search(rb"number_of_executed_units: (\d+)", (folder / "log").read_bytes())
    verdict = f"FAILED; the input and the log are in {folder}" if status else "no finding"
    print(f"{name:15}{int(runs[1]) if runs else 0:10,} inputs  {verdict}", flush=True)
    return status == 0


def _fuzz(name, folder, options):
    import atheris

    with atheris.instrument_imports(include=["onrecord"]):
        from tests.fuzz.targets import TARGETS

    flags = {
        "runs": options.inputs,
        "seed": options.seed,
        "timeout": _SLOWEST_INPUT_SECONDS,
        "dict": folder / "words",
        "artifact_prefix": f"{folder}/",
        "print_final_stats": 1,
    }
    arguments = [f"-{flag}={value}" for flag, value in flags.items()]
    atheris.Setup(
        [sys.argv[0], *arguments, str(folder / "corpus")],
        TARGETS[name].check,
        custom_mutator=_mutate,
    )
    atheris.Fuzz()


def _mutate(data, size, seed):
    """Most changed bytes only break XML or JSON, so half the time this changes a whole value."""
    import atheris  # Its `Mutate` exists only once fuzzing has begun.

    dice, values = random.Random(seed), list(_VALUE.finditer(data))
    if not values or dice.random() < 0.5:
        return atheris.Mutate(data, size)
    old, other = dice.choice(values), dice.choice(values)[0]
    new = dice.choice([b"", other, old[0] * 2, dice.choice(_WORDS).encode()])
    return (data[: old.start()] + new + data[old.end() :])[:size]


if __name__ == "__main__":
    sys.exit(main())
