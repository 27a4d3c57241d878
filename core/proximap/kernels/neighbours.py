"""The forces of t-SNE (van der Maaten and Hinton, 2008), with q = 1 / (1 + d²) between two objects.

Neighbours attract each other, and all objects repel. The repulsion of a far group is that of its centroid
(Barnes and Hut, 1986). The groups are the nodes of a binary tree, stored as a heap whose root is node 1. A
leaf has one object in each lane of a vector, so its objects go through the tree together.
"""

import math
from typing import NamedTuple

import numpy as np

from proximap.arrays import Ends, Integers, Reals
from proximap.kernels.compiler import inlined, kernel, specialised
from proximap.kernels.lanes import BYTES, Lanes, lanes_by_axis, load, splat, store, total

LEAF = BYTES // 4
# A node counts as one body if its radius is below this share of its distance, or of the width of q, which is
# 1. The radius is a root mean square, so that one object that has strayed does not open all the nodes above
# it.
OPENING = 0.4
MASS, RADIUS, CENTRE = 0, 1, 2  # The columns of a node.


class Tree(NamedTuple):
    """The objects in the order of the leaves. A leaf's spare slots repeat an object, with a mass of 0."""

    objects: Integers
    masses: Reals
    places: Reals  # (axes, slots)
    nodes: Reals
    repulsion: Reals  # Σq²·gap, shaped like `places`.


class Affinities(NamedTuple):
    """The rows of a symmetric sparse matrix p, whose sum is 1."""

    starts: Integers
    partners: Ends
    values: Reals


@inlined
def _gap(nodes: Reals, node: int, other: int) -> float:
    squares = 0.0
    for column in range(CENTRE, nodes.shape[1]):
        squares += (nodes[node, column] - nodes[other, column]) ** 2
    return math.sqrt(squares)


@kernel
def fill_tree(tree: Tree, points: Reals) -> None:
    """Give the slots their objects' places, and each node its mass, centroid and radius."""
    nodes, leaves = tree.nodes, len(tree.nodes) // 2
    for leaf in range(leaves):
        node, first, spread = leaves + leaf, leaf * LEAF, 0.0
        nodes[node, MASS] = total(load(tree.masses, first))
        for axis in range(len(points)):
            moment = 0.0
            for slot in range(first, first + LEAF):
                tree.places[axis, slot] = points[axis, tree.objects[slot]]
                moment += tree.masses[slot] * tree.places[axis, slot]
            nodes[node, CENTRE + axis] = moment / max(nodes[node, MASS], 1)
        for slot in range(first, first + LEAF):
            squares = 0.0
            for axis in range(len(points)):
                squares += (tree.places[axis, slot] - nodes[node, CENTRE + axis]) ** 2
            spread += squares * tree.masses[slot]
        nodes[node, RADIUS] = math.sqrt(spread / max(nodes[node, MASS], 1))
    for node in range(leaves - 1, 0, -1):
        left, right = 2 * node, 2 * node + 1
        nodes[node, MASS] = nodes[left, MASS] + nodes[right, MASS]
        share = nodes[left, MASS] / max(nodes[node, MASS], 1)
        for column in range(CENTRE, nodes.shape[1]):
            nodes[node, column] = share * nodes[left, column] + (1 - share) * nodes[right, column]
        within = share * nodes[left, RADIUS] ** 2 + (1 - share) * nodes[right, RADIUS] ** 2
        nodes[node, RADIUS] = math.sqrt(within + share * (1 - share) * _gap(nodes, left, right) ** 2)


@specialised
def _push(here: Lanes, sums: Lanes, source: Reals, mass: float, axes: int) -> Lanes:
    """Add one body's repulsion on a leaf to `sums`, and return its mass times q."""
    squares = one = splat(source, 1)
    for axis in range(axes):
        gaps = here[axis] - splat(source, source[axis])
        squares += gaps * gaps
    nearness = one / squares
    weighted = nearness * splat(source, mass)
    for axis in range(axes):
        sums[axis] += weighted * nearness * (here[axis] - splat(source, source[axis]))
    return weighted


@specialised
def _repel(tree: Tree, leaf: int, axes: int) -> float:
    """Set the repulsion on a leaf's objects, and return their Σq, including each one's q with itself."""
    nodes, leaves, slots = tree.nodes, len(tree.nodes) // 2, len(tree.masses)
    here, sums, nearness = lanes_by_axis(nodes), lanes_by_axis(nodes), splat(nodes, 0)
    for axis in range(axes):
        here[axis], sums[axis] = load(tree.places, axis * slots + leaf * LEAF), nearness
    node = 1
    while True:
        clearance = max(_gap(nodes, node, leaves + leaf) - nodes[leaves + leaf, RADIUS], 1.0)
        if nodes[node, RADIUS] < OPENING * clearance:
            nearness += _push(here, sums, nodes[node, CENTRE:], nodes[node, MASS], axes)
        elif node < leaves:
            node *= 2
            continue
        else:
            for slot in range((node - leaves) * LEAF, (node - leaves + 1) * LEAF):
                if tree.masses[slot]:
                    nearness += _push(here, sums, tree.places[:, slot], 1.0, axes)
        while node & 1:  # Up to the first node that has a sibling still to visit.
            node >>= 1
        if not node:
            break
        node += 1
    for axis in range(axes):
        store(tree.repulsion, axis * slots + leaf * LEAF, sums[axis])
    return float(total(nearness * load(tree.masses, leaf * LEAF)))


@specialised
def _attract(affinities: Affinities, points: Reals, own: np.uint64, out: Reals, axes: int) -> None:
    """Set an object's Σp·q·gap along each axis, and after those its Σp·q. Axes go two at a time."""
    for axis in range(0, axes, 2):
        second, across, up, stiffness = min(axis + 1, axes - 1), np.float32(0), np.float32(0), np.float32(0)
        for at in range(np.uint64(affinities.starts[own]), np.uint64(affinities.starts[own + 1])):
            other, squares = affinities.partners[at], np.float32(1)
            for each in range(axes):
                gap = points[each, own] - points[each, other]
                squares += gap * gap
            pull = affinities.values[at] / squares
            across += pull * (points[axis, own] - points[axis, other])
            up += pull * (points[second, own] - points[second, other])
            stiffness += pull
        out[axis, own], out[second, own], out[axes, own] = across, up, stiffness


@specialised
def _forces(tree: Tree, affinities: Affinities, points: Reals, leaf: int, out: Reals, axes: int) -> float:
    nearness = _repel(tree, leaf, axes)
    for slot in range(leaf * LEAF, (leaf + 1) * LEAF):
        if tree.masses[slot]:
            own = np.uint64(tree.objects[slot])
            _attract(affinities, points, own, out, axes)
            for axis in range(axes):
                out[axes + 1 + axis, own] = tree.repulsion[axis, slot]
    return nearness


@kernel
def sum_forces(tree: Tree, affinities: Affinities, points: Reals, first: int, last: int, out: Reals) -> float:
    """Find the t-SNE forces on the objects of some leaves, and return their Σq, including self-pairs.

    `out` has a column for each object: its attraction along each axis, its Σp·q, and its repulsion.
    """
    nearness = 0.0
    for leaf in range(first, last):
        if len(points) == 2:
            nearness += _forces(tree, affinities, points, leaf, out, 2)
        else:
            nearness += _forces(tree, affinities, points, leaf, out, len(points))
    return nearness
