"""Finding a new point's copy or near copy among more mapped points than it can be compared with."""

import numpy as np
from scipy.spatial import KDTree

from proximap.arrays import Floats, Integers
from proximap.pairs.cloud import Cloud
from proximap.runtime.run import Run, blocks

DIRECTIONS = 8


class NearCopies:
    """Near copies stay near along a few random directions, and those are few enough for a k-d tree."""

    def __init__(self, cloud: Cloud, new: Floats, run: Run):
        self._cloud, self._new = cloud, new
        directions = np.random.default_rng(0).normal(size=(cloud.points.shape[1], DIRECTIONS))
        self._directions = directions

        def keys_of(block: tuple[int, int]) -> Floats:
            return np.asarray(cloud.features(cloud.points[slice(*block)]) @ directions)

        keys = np.concatenate(run.map(keys_of, blocks(*cloud.points.shape)))
        # Duplicates would share one leaf of the tree, which every query near it would have to read whole.
        self._objects = np.unique(keys[:, 0], return_index=True)[1]
        self._tree = KDTree(keys[self._objects], leafsize=32, balanced_tree=False)

    def of(self, block: slice) -> tuple[Integers, Floats]:
        """For each of these new points, a mapped one and its distance. It is the copy, if there is one."""
        cloud, rows = self._cloud, self._cloud.features(self._new[block])
        found = self._objects[self._tree.query(rows @ self._directions, eps=3)[1]]
        return found, cloud.between(rows, cloud.features(cloud.points[found])).diagonal()
