"""Changes a policy in one small way at a time, and counts the changes that the logs catch.

    make mutation        # python -m tests.released.mutation POLICY [FILE[:LINE]...]

The changes are mutmut's, and a few that it lacks. Its runner is not used, because that leaves out
constants, and starts pytest for each change. Here each change gets a fork of a process that has
read the logs, and the fork replays only those that reach the changed code.
"""

import gc
import os
import re
import signal
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from operator import eq
from pathlib import Path

import libcst as cst
from libcst import matchers
from libcst.metadata import MetadataWrapper, PositionProvider, WhitespaceInclusivePositionProvider
from mutmut.mutation.mutators import mutation_operators

from onrecord.policy import versions
from tests.released import logs

SECONDS = 30
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any", "reversed": "list"}


@dataclass(frozen=True)
class Mutant:
    path: str
    line: int
    function: str | None
    """The outermost function around the change."""
    old: str
    new: str
    source: str

    def __str__(self):
        same = len([*takewhile(bool, map(eq, self.old, self.new))])
        old, new = (each[max(0, same - 30) :][:90] for each in (self.old, self.new))
        return f"{Path(self.path).name}:{self.line}: {old}  ->  {new}"


def changes(node):
    for kind, name, operator in mutation_operators:
        # These two would count each string three times.
        if isinstance(node, kind) and name not in ("string.lower", "string.upper"):
            yield from operator(node)
    match node:
        case cst.BooleanOperation():
            for side in (node.left, node.right):
                yield side.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])
        case cst.If() | cst.CompIf():
            yield node.with_changes(test=cst.Name("False"))
        case cst.Tuple(elements=[_, _, *_] as elements):
            for dropped in elements:
                yield node.with_changes(elements=[e for e in elements if e is not dropped])
        case cst.Call(func=cst.Name(value=name)) if name in OPPOSITES:
            yield node.with_changes(func=cst.Name(OPPOSITES[name]))


def nodes(node, function=None):
    """Not types, assertions, or the wording of errors: none of them decides anything."""
    types = matchers.Annotation() | matchers.Import() | matchers.ImportFrom()
    if matchers.matches(node, types | matchers.Assert() | matchers.Raise()):
        return
    yield node, function
    if isinstance(node, cst.FunctionDef):
        function = function or node.name.value
    for child in node.children:
        yield from nodes(child, function)


def mutants(path, wanted):
    wrapper = MetadataWrapper(cst.parse_module(source := path.read_text()))
    module, lines = wrapper.module, source.split("\n")
    places = wrapper.resolve(PositionProvider)
    spans = wrapper.resolve(WhitespaceInclusivePositionProvider)

    def offset(position):
        return sum(len(each) + 1 for each in lines[: position.line - 1]) + position.column

    def words(node):
        return " ".join(module.code_for_node(node).split())

    for node, function in nodes(module):
        line = places[node].start.line
        if wanted and not {path.name, f"{path.name}:{line}"} & wanted:
            continue
        for new in changes(node):
            if isinstance(node, cst.If | cst.Match):  # Their code depends on their indentation.
                changed = module.deep_replace(node, new).code
            else:
                start, end = offset(spans[node].start), offset(spans[node].end)
                changed = source[:start] + module.code_for_node(new) + source[end:]
            yield Mutant(str(path), line, function, words(node), words(new), changed)


def reach(cases, folder):
    """For each function in the folder, the cases that call it, shortest first."""
    callers = defaultdict(list)
    for case in sorted(cases, key=lambda each: len(each.steps)):
        called = set()
        sys.settrace(lambda frame, *_, note=called.add: note(frame.f_code))
        try:
            logs.replay(case)
        finally:
            sys.settrace(None)
        ours = (code for code in called if code.co_filename.startswith(folder))
        for key in {(code.co_filename, code.co_name) for code in ours}:
            callers[key].append(case)
    return callers


@cache
def modules():
    """In the order in which their imports ended, so each comes after those that it uses."""
    ours = [m for name, m in sys.modules.items() if re.match(r"onrecord\.policy\.v\d+\.", name)]
    return [(m, m.__loader__.get_code(m.__name__)) for m in (*ours, versions)]


def catcher(mutant, cases):
    """The number of the first case whose replay fails or hangs with the change in place."""
    changed = compile(mutant.source, mutant.path, "exec")
    read, write = os.pipe()
    if not (pid := os.fork()):
        try:
            signal.alarm(SECONDS)
            for module, code in modules():
                exec(changed if module.__file__ == mutant.path else code, vars(module))
            for case in cases:
                logs.replay(case)
                os.write(write, b".")
            os._exit(0)
        finally:
            os._exit(1)
    os.close(write)
    with os.fdopen(read, "rb") as progress:
        passed = len(progress.read())
    return passed if os.waitpid(pid, 0)[1] else None


def main(policy, wanted):
    cases, folder = logs.read(policy), Path(versions.__file__).with_name(f"v{policy}")
    callers, tried, caught = reach(cases, str(folder)), Counter(), Counter()
    modules()
    gc.freeze()  # Or each fork would copy all of its parent's memory to look for garbage.
    for path in sorted(folder.glob("*.py")):
        unchanged = Mutant(str(path), 0, None, "", "", path.read_text())
        assert catcher(unchanged, cases[:3]) is None, f"{path.name} fails with no change at all"
        for mutant in mutants(path, wanted):
            order = callers[mutant.path, mutant.function] if mutant.function else cases
            tried[path.name] += 1
            if (number := catcher(mutant, order)) is None:
                print(mutant, flush=True)
            else:
                caught[path.name] += 1
                order.insert(0, order.pop(number))  # It is likely to catch the next one too.
    for name, count in tried.items():
        print(f"{name:16}{caught[name]:5} of {count}")
    print(f"Caught {caught.total()} of {tried.total()}: {caught.total() / tried.total():.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]), set(sys.argv[2:]))
