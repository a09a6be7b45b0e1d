"""The examples in the docstrings of the trie, the lattice and the regex compiler are true."""

import numpy as np

from firth.core import lattice, regex_dfa
from firth.core.strings import Strings, padded
from firth.core.trie import build_trie
from firth.native.jit import kernel


def test_the_slots_of_the_trie():
    nodes = build_trie(Strings.encode(["a", "ab", "b"])).nodes.tolist()
    slots = {
        slot: (chr(node & 0xFF), node >> 9 & (1 << 28) - 1, (node >> 37) - 1)
        for slot, node in enumerate(nodes)
        if node
    }
    assert slots == {0: ("\0", 1, -1), 98: ("a", 2, 0), 99: ("b", 0, 2), 100: ("b", 0, 1)}


def test_the_best_path_of_the_lattice():
    trie = build_trie(Strings.encode(["a", "b", "ab"]))
    lexicon, text = lattice.make_lexicon(trie, np.array([-1, -2, -2.5]), -9), padded(b"abc")
    assert kernel(lattice.find_edges)(lexicon, text, 0, 3, lattice.make_lattice(lexicon, 3)) == 4
    trellis, ids, ends = lattice.make_trellis(lexicon, 3), np.empty(3, np.int32), np.empty(3, int)
    assert kernel(lattice.best_path)(lexicon, text, 0, 3, trellis, ids, ends, 0) == 2
    assert (ids[:2].tolist(), ends[:2].tolist()) == ([2, lattice.UNKNOWN], [2, 3])
    assert trellis.totals[3] == -11.5


def run(table, inputs):
    state, states = 0, []
    for symbol in inputs:
        states.append(state := int(table.targets[symbol * table.stride + state]))
    return states


def test_the_marks_of_the_two_dfas():
    dfas, begins, ends = regex_dfa.compile_dfa("abc|a"), regex_dfa.BEGINS, regex_dfa.ENDS
    symbols = [ord("a") | regex_dfa.BORDER, *b"bcabd", regex_dfa.SKIP | regex_dfa.BORDER]
    states = run(dfas.forward, run(dfas.backward, symbols[::-1])[::-1])
    marks = [state & (begins | ends) for state in states]
    assert marks == [begins, 0, 0, ends | begins, ends, 0, 0]
