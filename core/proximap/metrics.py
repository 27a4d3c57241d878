"""The metrics for `points`: one record each, which is all that the rest of the core knows of them.

To add one that scipy's `cdist` has, give it a record. One that needs code of its own also gets a function in
`pairs/metrics.py`, and one in `pairs/gapped.py` if it is to skip gaps.
"""

import math
from dataclasses import dataclass
from typing import Literal

# What a row becomes before it is compared.
Form = Literal[
    "values",  # It stays as it is.
    "presence",  # Whether each value differs from zero.
    "direction",  # It is scaled to length 1.
    "profile",  # It is centred, and then scaled to length 1.
    "sphere",  # Latitude and longitude become a unit vector.
    "ranges",  # Each column of numbers is divided by its range.
    "branches",  # Each branch of a tree has its length, if the row has reads below it.
    "branch_shares",  # Each branch has its length times the share of the row's reads below it.
]


@dataclass(frozen=True)
class Metric:
    """How two rows are compared, and what follows from that.

    Attributes:
        formula: The distance between two rows in their `form`: one of `pairs.metrics.FORMULAS`, or else a
            metric of scipy's `cdist`. Rows in `ranges` always take the `gapped` one.
        form: What a row becomes first.
        gapped: The formula of `pairs.gapped.FORMULAS` for rows with gaps. None if it cannot skip any.
        degree: The power of the features' unit that a distance has. With 0, the unit is left alone.
        norm: The norm that sums up a row's features where the other row is zero. None if columns of zeros
            would change the distance, or one number cannot stand for them.
        tree_norm: The norm that ranks rows in their `form` as the metric does, which a k-d tree needs.
        takes_p: Whether the option `p` replaces both norms.
        by_products: Whether wide rows are compared by a matrix product.
        cost: The cost of comparing one feature of one pair, in multiplications.
        is_for_counts: Whether it compares amounts, so that a feature which a table lacks is zero there.
        divides_by_sum: Whether its denominator is the sum of both rows, which negative values can cancel.
        may_overflow: Whether finite rows can have no finite distance.
        takes_categories: Whether a feature may hold categories.
        skips_gaps: Whether gaps=skip is its default.
        takes_flat_rows: Whether a row that is all zero, or constant, is like any other.
        is_euclidean: Whether its classical map is the rows' principal components.
    """

    formula: str
    form: Form = "values"
    gapped: str | None = None
    degree: int = 0
    norm: float | None = None
    tree_norm: float | None = None
    takes_p: bool = False
    by_products: bool = False
    cost: float = 1
    is_for_counts: bool = False
    divides_by_sum: bool = False
    may_overflow: bool = False
    takes_categories: bool = False
    skips_gaps: bool = False
    takes_flat_rows: bool = True
    is_euclidean: bool = False

    @property
    def is_angle(self) -> bool:
        return self.form in ("direction", "profile")

    @property
    def needs_tree(self) -> bool:
        return self.form in ("branches", "branch_shares")

    @property
    def takes_degrees(self) -> bool:
        return self.form == "sphere"

    @property
    def fewest_shared(self) -> int:
        """The fewest columns in which two rows must both have a value, to have a distance."""
        return 2 if self.form == "profile" else 1


_MANHATTAN = Metric("manhattan", gapped="manhattan", degree=1, norm=1, tree_norm=1)

METRICS = {
    "euclidean": Metric(
        "euclidean", gapped="euclidean", degree=1, norm=2, tree_norm=2, by_products=True, is_euclidean=True
    ),
    "manhattan": _MANHATTAN,
    "chebyshev": Metric("chebyshev", gapped="chebyshev", degree=1, norm=math.inf, tree_norm=math.inf),
    "minkowski": Metric(
        "minkowski",
        gapped="minkowski",
        degree=1,
        norm=2,
        tree_norm=2,
        takes_p=True,
        cost=30,
        may_overflow=True,
    ),
    "cosine": Metric(
        "cosine", "direction", "cosine", norm=2, tree_norm=2, by_products=True, takes_flat_rows=False
    ),
    "correlation": Metric(
        "cosine", "profile", "correlation", tree_norm=2, by_products=True, takes_flat_rows=False
    ),
    "braycurtis": Metric(
        "braycurtis",
        gapped="braycurtis",
        norm=1,
        is_for_counts=True,
        divides_by_sum=True,
        may_overflow=True,
        takes_flat_rows=False,
    ),
    "jaccard": Metric("jaccard", "presence", "jaccard", norm=1, is_for_counts=True, takes_flat_rows=False),
    "hamming": Metric("hamming", gapped="hamming", takes_categories=True),
    "haversine": Metric("haversine", "sphere", tree_norm=2),
    "gower": Metric("gower", "ranges", "gower", cost=3, takes_categories=True, skips_gaps=True),
    "canberra": Metric("canberra", gapped="canberra", cost=3),
    "sqeuclidean": Metric(
        "sqeuclidean", gapped="sqeuclidean", degree=2, norm=2, tree_norm=2, by_products=True
    ),
    "cityblock": _MANHATTAN,
    "unifrac": Metric("jaccard", "branches", is_for_counts=True, takes_flat_rows=False),
    "weighted_unifrac": Metric("manhattan", "branch_shares", is_for_counts=True, takes_flat_rows=False),
}
