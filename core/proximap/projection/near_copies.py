"""Finding a new point's copy or near copy among more mapped points than it can be compared with."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from proximap.arrays import Floats, Integers, Reals
from proximap.pairs.cloud import Cloud
from proximap.runtime.run import Run, blocks

DIRECTIONS = 8
LEAF = 512  # The most objects in a leaf.
SEARCHED = 4  # The nearest leaves are searched.


@dataclass(frozen=True)
class NearCopies:
    """An index of the mapped points: a k-d tree on a few random directions, along which copies stay near.

    Only the tree's leaves are kept. Unlike scipy's tree they are plain arrays, so a search of stored ones
    reads just the leaves that it visits.
    """

    directions: Reals
    objects: Integers  # Leaf after leaf.
    keys: Floats  # Their places along the directions.
    ends: Integers  # Leaf k holds those from ends[k] to ends[k + 1].
    lows: Floats  # With `highs`, the box around each leaf's keys.
    highs: Floats

    @classmethod
    def of(cls, cloud: Cloud, run: Run) -> Self:
        width = cloud.features(cloud.points[:1]).shape[1]
        directions = np.random.default_rng(0).normal(size=(width, DIRECTIONS))
        directions = directions.astype(np.float32) if cloud.in_float32 else directions

        def keys_of(block: tuple[int, int]) -> Floats:
            return np.asarray(
                cloud.sketch(cloud.features(cloud.points[slice(*block)])) @ directions, np.float64
            )

        keys = np.concatenate(run.map(keys_of, blocks(*cloud.points.shape)))
        leaves = list(_leaves(keys, np.arange(cloud.size), run))
        objects, ends = np.concatenate(leaves), np.cumsum([0, *map(len, leaves)])
        keys = keys[objects]
        lows, highs = (extreme.reduceat(keys, ends[:-1]) for extreme in (np.minimum, np.maximum))
        return cls(directions, objects, keys, ends, lows, highs)

    def find(self, row: Reals) -> int:
        """Return a mapped object near this row of features: the row's copy, if there is one."""
        key = row[: len(self.directions)].astype(np.float64) @ self.directions
        outside = np.clip(key, self.lows, self.highs) - key
        leaves = np.argpartition(np.einsum("ij,ij->i", outside, outside), SEARCHED)[:SEARCHED]
        places = np.concatenate([np.arange(self.ends[leaf], self.ends[leaf + 1]) for leaf in leaves])
        gaps = self.keys[places] - key
        return int(self.objects[places[np.einsum("ij,ij->i", gaps, gaps).argmin()]])


def _leaves(keys: Floats, objects: Integers, run: Run) -> Iterator[Integers]:
    """Yield the leaves of a k-d tree, halving the objects along the widest direction of a sample."""
    if len(objects) <= LEAF:
        yield objects
        return
    run.report()
    widest, half = keys[objects[:: len(objects) // 64]].std(axis=0).argmax(), len(objects) // 2
    objects = objects[np.argpartition(keys[objects, widest], half)]
    yield from _leaves(keys, objects[:half], run)
    yield from _leaves(keys, objects[half:], run)
