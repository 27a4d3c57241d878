"""Pair lists: two labels and a distance on each line, as mothur, Mash, snp-dists and `melt` write them."""

from array import array
from functools import partial
from itertools import count

import numpy as np

from proximap.data import Data, Pairs
from proximap.errors import InputError
from proximap_service.files.errors import place
from proximap_service.files.limits import Budget
from proximap_service.files.result import FileData
from proximap_service.files.tables.columns import Batch
from proximap_service.files.tables.pair_roles import PairRoles


def read_pairs(roles: PairRoles, budget: Budget) -> FileData:
    """Labels become indices batch by batch, so that a long list holds no strings."""
    column = roles.distance_column()
    index: dict[str, int] = {}
    lines, first, second, distances = array("q"), bytearray(), bytearray(), bytearray()
    for batch in roles.columns.batches([column], roles.ends):
        names = [""] * (2 * len(batch.lines))
        names[0::2], names[1::2] = batch.texts
        new = [name for name in dict.fromkeys(names) if name not in index]
        where = partial(_place_of_new, new, names, batch, roles.ends)
        if "" in new:
            raise InputError(f"The label {where(new.index(''))} is empty.")
        budget.check_objects(len(index) + len(new))
        budget.take_labels(new, where)
        budget.take(32 * len(batch.lines))
        index.update(zip(new, count(len(index))))
        ends = np.fromiter(map(index.__getitem__, names), np.int64, len(names))
        first += ends[0::2].tobytes()
        second += ends[1::2].tobytes()
        distances += batch.values.tobytes()
        lines.fromlist(batch.lines)
    pairs = Pairs(np.frombuffer(first, np.int64), np.frombuffer(second, np.int64), np.frombuffer(distances))
    return FileData(Data(pairs=pairs, labels=list(index)), lambda row, _: place(lines[row], column))


def _place_of_new(new: list[str], names: list[str], batch: Batch, ends: list[int], at: int) -> str:
    row, end = divmod(names.index(new[at]), 2)
    return f"at {place(batch.lines[row], ends[end])}"
