"""The known pairs as a graph."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from proximap.arrays import Integers


def components(size: int, links: Iterable[tuple[Integers, Integers]]) -> Integers:
    """Each object's connected group, numbered from 0. Blocks of links are read until all are one."""
    groups = np.arange(size)
    for first, second in links:
        count = groups.max() + 1
        graph = coo_array((np.ones(len(first), bool), (groups[first], groups[second])), shape=(count, count))
        groups = connected_components(graph, directed=False)[1][groups].astype(np.int64)
        if not groups.any():
            break
    return groups
