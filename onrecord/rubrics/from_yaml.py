"""YAML to nodes.

Nodes are built from the parser's events, so YAML never decides a value's type, and an alias is
charged for its full size before anything expands it.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from onrecord.rubrics.nodes import (
    MAX_BYTES,
    MAX_DEPTH,
    MAX_VALUES,
    Fields,
    Items,
    Node,
    Problems,
    Scalar,
    excerpt,
)
from onrecord.rubrics.yaml_slips import QUOTE_IT, diagnose

_COMMENT = re.compile(r"[ \t]+#.*")
_AFTER_KEY = re.compile(r" *:([ \t]+#.*)?")
_HARMLESS_TAGS = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)")
_MAX_REPARSED = 200_000


def read_yaml(text: str, problems: Problems) -> Node:
    reparsed = 0
    while True:
        try:
            return _Composer(text, problems).document()
        # The scanner lets the last three through, for a bad escape or version directive.
        except (YAMLError, AssertionError, ValueError, OverflowError) as error:
            slip = diagnose(text, error)
        reparsed += len(text)
        if slip.mended is None or reparsed > _MAX_REPARSED:
            problems.stop(slip.line, slip.problem)
        # The mended text serves only to find the file's other problems. It is never accepted.
        problems.add(slip.line, slip.problem)
        text = slip.mended


class _Anchor(NamedTuple):
    node: Node
    values: int
    characters: int


class _Composer:
    def __init__(self, text: str, problems: Problems) -> None:
        self._text = text
        self._problems = problems
        self._events: Iterator[Any] = YAML(typ="base", pure=True).parse(text)
        self._anchors: dict[str, _Anchor] = {}
        self._unused: dict[str, int] = {}
        self._values = self._characters = 0
        self._last_scalar: Any = None
        # Held back until the text has parsed, since a syntax error would explain them better.
        self._found: list[tuple[int, str]] = []

    def _add(self, line: int, problem: str) -> None:
        self._found.append((line, problem))

    def document(self) -> Node:
        starts = (each for each in self._events if isinstance(each, events.NodeEvent))
        roots = (self._node(each, 0) for each in starts)
        documents = [root for root in roots if not (isinstance(root, Scalar) and root.is_null)]
        if not documents:
            self._problems.stop(1, "the file is empty; a rubric needs a name and criteria")
        if len(documents) > 1:
            self._problems.stop(
                documents[1].line, 'a second document starts here; remove the "---" above it'
            )
        for anchor, line in self._unused.items():
            self._add(line, f'"&{excerpt(anchor)}" would be left out; {QUOTE_IT}')
        for line, problem in self._found:
            self._problems.add(line, problem)
        return documents[0]

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if depth > MAX_DEPTH:
            self._problems.stop(line, f"the file is nested more than {MAX_DEPTH} deep; flatten it")
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, line)
        if event.tag and not _HARMLESS_TAGS.fullmatch(event.tag):
            self._add(line, f'a value that starts with "!" loses a word; {QUOTE_IT}')
        values, characters = self._values, self._characters
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event, line)
            self._charge(line, 1, len(node.text))
        else:
            self._charge(line, 1, 0)
            children = []
            while not isinstance(child := next(self._events), events.CollectionEndEvent):
                children.append(self._node(child, depth + 1))
            if isinstance(event, events.SequenceStartEvent):
                node = Items(line, tuple(children))
            else:
                node = self._fields(line, children, event.flow_style)
        if event.anchor:
            size = (self._values - values, self._characters - characters)
            self._anchors[event.anchor] = _Anchor(node, *size)
            if isinstance(node, Scalar):
                self._unused[event.anchor] = line
        return node

    def _scalar(self, event: Any, line: int) -> Scalar:
        key, self._last_scalar = self._last_scalar, event
        if event.style or event.tag == "tag:yaml.org,2002:str":
            return Scalar(line, event.value, "quoted")
        # The parser places a missing value at whatever follows it, which may be lines away.
        if not event.value and key and (rest := _AFTER_KEY.match(self._text, key.end_mark.index)):
            return Scalar(key.end_mark.line + 1, "", "bare", rest[1] or "")
        comment = _COMMENT.match(self._text, event.end_mark.index)
        return Scalar(line, event.value, "bare", comment[0] if comment else "")

    def _alias(self, name: str, line: int) -> Node:
        if (anchor := self._anchors.get(name)) is None:
            self._add(line, f'"*{excerpt(name)}" refers to nothing above it; {QUOTE_IT}')
            return Scalar(line, name, "quoted")
        self._unused.pop(name, None)
        self._charge(line, anchor.values, anchor.characters)
        return anchor.node

    def _charge(self, line: int, values: int, characters: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            self._problems.stop(
                line,
                f"with any aliases written out, the rubric passes {MAX_VALUES:,} values "
                f"or {MAX_BYTES // 10**6} MB here; make it smaller",
            )

    def _fields(self, line: int, children: list[Node], in_braces: bool) -> Fields:
        pairs: list[tuple[Scalar, Node]] = []
        merged: list[tuple[Scalar, Node]] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                self._add(key.line, f"a value here starts with a bracket; {QUOTE_IT}")
            elif key.text == "<<" and key.style == "bare":
                for source in value.items if isinstance(value, Items) else (value,):
                    if isinstance(source, Fields):
                        merged += source.pairs
                    else:
                        self._add(key.line, '"<<" needs an alias, such as *defaults')
            elif in_braces and isinstance(value, Scalar) and value.is_null and not value.text:
                self._add(key.line, _stray(key.text, is_alone=len(children) == 2))
            else:
                pairs.append((key, value))
        keys = {key.text for key, _ in pairs}
        for key, value in merged:
            if key.text not in keys:
                keys.add(key.text)
                pairs.append((key, value))
        return Fields(line, tuple(pairs))


def _stray(text: str, is_alone: bool) -> str:
    if re.match(r"\w+:\S", text):
        return f'"{excerpt(text)}" needs a space after its colon'
    if is_alone:
        return f'{{{excerpt(text)}}} is not read as text; write "{{{excerpt(text)}}}", with quotes'
    return (
        f'"{excerpt(text)}" stands alone, because inside {{...}} a comma ends the text before it; '
        f"{QUOTE_IT}"
    )
