"""Shortest paths. Unlike scipy's, these searches release the GIL, so threads share them."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from proximap.arrays import Ends, Floats, Integers, Reals
from proximap.kernels.compiler import kernel

SOURCES_AT_ONCE = 64  # The bits of a word.


class Adjacency(NamedTuple):
    """Node i has the entries from `starts[i]` up to `starts[i + 1]`."""

    starts: NDArray[np.uint64]
    partners: Ends
    lengths: Floats


@kernel
def count_hops(
    graph: Adjacency, sources: Integers, words: NDArray[np.uint64], queues: Ends, out: Reals, column: int
) -> None:
    """Count hops by breadth-first search from up to 64 sources at once, a bit each (Then and others, 2014).

    The hops from `sources[s]` to node i go to `out[i, column + s]`, if there is a path. `words` are zeros of
    shape (nodes, 3), and `queues` is room of shape (2, nodes + 1).
    """
    reached, expanded, fresh, frontier, following = (
        words[:, 0],
        words[:, 1],
        words[:, 2],
        queues[0],
        queues[1],
    )
    count, hops, one = len(sources), 0, np.uint64(1)
    for bit in range(count):
        frontier[bit] = sources[bit]
        reached[sources[bit]] = one << np.uint64(bit)
    while count:
        for place in range(count):
            node = frontier[place]
            bits = fresh[place] = reached[node] ^ expanded[node]
            expanded[node] = reached[node]
            while bits:
                out[node, np.uint64(column) + trailing_zeros(bits)] = hops
                bits &= bits - one
        found = np.uint64(0)
        for place in range(count):
            node, bits = frontier[place], fresh[place]
            for entry in range(graph.starts[node], graph.starts[node + one]):
                # Without a branch, which the processor could not predict.
                partner = graph.partners[entry]
                before = reached[partner]
                reached[partner], following[found] = before | bits, partner
                found += np.uint64((before == expanded[partner]) & (before | bits != before))
        frontier, following, count, hops = following, frontier, int(np.int64(found)), hops + 1


@kernel
def measure_paths(graph: Adjacency, source: int, heap: Ends, places: Ends, keys: Floats, out: Floats) -> None:
    """Write the shortest paths from `source` to `out`, by Dijkstra's search with a binary heap.

    `out` must start all infinite. The other arrays are scratch space for nodes + 2 entries.
    """
    one, count = np.uint64(1), np.uint64(1)
    heap[1], keys[0], keys[1], out[source] = source, -1.0, 0.0, 0.0
    while count:
        node, distance, last, key = heap[1], keys[1], heap[count], keys[count]
        count -= one
        place, child = one, one + one
        while child <= count:
            child += np.uint64(keys[child + one] < keys[child])
            if keys[child] >= key:
                break
            heap[place], keys[place], places[heap[child]] = heap[child], keys[child], place
            place, child = child, child + child
        heap[place], keys[place], places[last] = last, key, place
        for entry in range(graph.starts[node], graph.starts[node + one]):
            partner, key = graph.partners[entry], distance + graph.lengths[entry]
            if key < out[partner]:
                is_new = out[partner] == np.inf
                count += np.uint64(is_new)
                place, out[partner] = count if is_new else np.uint64(places[partner]), key
                while keys[place >> one] > key:
                    parent = place >> one
                    heap[place], keys[place], places[heap[parent]] = heap[parent], keys[parent], place
                    place = parent
                heap[place], keys[place], places[partner] = partner, key, place
