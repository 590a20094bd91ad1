"""The Merkle tree of RFC 6962, extended from its right edge so that old leaves are never read."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Edge:
    """All that is needed to extend a tree: the hash of each complete subtree, largest first."""

    size: int = 0
    hashes: tuple[bytes, ...] = ()


class Tree:
    """The tree that `leaves` make when they are added to `edge`."""

    def __init__(self, edge: Edge, leaves: Sequence[bytes] = ()) -> None:
        """Raises `ValueError` if the edge has the wrong number of hashes for its size."""
        self.size = edge.size + len(leaves)
        self._known = dict(zip(_complete_subtrees(edge.size), edge.hashes, strict=True))
        for index, leaf in enumerate(leaves, edge.size):
            self._known[index, index + 1] = _leaf_hash(leaf)

    @property
    def root(self) -> bytes:
        return self._hash(0, self.size) if self.size else hashlib.sha256().digest()

    @property
    def edge(self) -> Edge:
        return Edge(self.size, tuple(self._hash(*span) for span in _complete_subtrees(self.size)))

    def path(self, index: int) -> tuple[bytes, ...]:
        """The inclusion proof of one of the added leaves."""
        return tuple(self._hash(*span) for span in _siblings(index, self.size))

    def _hash(self, start: int, end: int) -> bytes:
        if (start, end) not in self._known:
            middle = _split(start, end)
            self._known[start, end] = _node_hash(self._hash(start, middle), self._hash(middle, end))
        return self._known[start, end]


def includes(root: bytes, size: int, index: int, leaf: bytes, path: Sequence[bytes]) -> bool:
    """Whether `path` shows that the tree with this root and size has `leaf` at `index`."""
    if not 0 <= index < size or len(siblings := _siblings(index, size)) != len(path):
        return False
    found = _leaf_hash(leaf)
    for (start, _), sibling in zip(siblings, path, strict=True):
        found = _node_hash(found, sibling) if start > index else _node_hash(sibling, found)
    return found == root


def _leaf_hash(leaf: bytes) -> bytes:
    return hashlib.sha256(b"\x00" + leaf).digest()


def _node_hash(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\x01" + left + right).digest()


def _split(start: int, end: int) -> int:
    """The left side takes the largest power of two that leaves something for the right."""
    return start + (1 << (end - start - 1).bit_length() - 1)


def _siblings(index: int, size: int) -> list[tuple[int, int]]:
    """The leaves under each sibling on the way from a leaf up to the root."""
    start, end, siblings = 0, size, []
    while end - start > 1:
        middle = _split(start, end)
        siblings.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return siblings[::-1]


def _complete_subtrees(size: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < size:
        end = start + (1 << (size - start).bit_length() - 1)
        yield start, end
        start = end
