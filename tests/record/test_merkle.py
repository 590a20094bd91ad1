import hashlib

from hypothesis import given
from hypothesis import strategies as st

from onrecord.record.merkle import Edge, Tree, includes


def root_by_the_rfc(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    k = max(2**n for n in range(20) if 2**n < len(leaves))
    return hashlib.sha256(
        b"\1" + root_by_the_rfc(leaves[:k]) + root_by_the_rfc(leaves[k:])
    ).digest()


def test_the_root_is_that_of_certificate_transparency_s_test_tree():
    digits = ("", "00", "10", "2021", "3031", "40414243", "5051525354555657")
    leaves = [*map(bytes.fromhex, digits), bytes(range(0x60, 0x70))]
    root = "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"
    assert Tree(Edge(), leaves).root.hex() == root


@given(st.lists(st.integers(1, 20), min_size=1, max_size=5))
def test_a_tree_grown_in_batches_has_the_same_root_and_proves_each_new_leaf(batches):
    leaves, edge = [], Edge()
    for size in batches:
        added = [b"%d" % (len(leaves) + n) for n in range(size)]
        leaves, tree = leaves + added, Tree(edge, added)
        assert tree.root == Tree(tree.edge).root == root_by_the_rfc(leaves)
        for index, leaf in enumerate(added, edge.size):
            path = tree.path(index)
            assert includes(tree.root, tree.size, index, leaf, path)
            assert not includes(tree.root, tree.size, index, b"other", path)
            assert not includes(tree.root, tree.size, index + 1, leaf, path)
            assert not includes(tree.root, tree.size, index, leaf, (*path, tree.root))
        edge = tree.edge
