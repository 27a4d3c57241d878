"""How a kind of data is declared."""

from collections.abc import Callable
from dataclasses import dataclass

from proximap.arrays import Floats
from proximap.inputs.data import Data
from proximap.inputs.matching import Objects
from proximap.inputs.problem import Problem
from proximap.objectives.base import Scored
from proximap.options import ModelOptions, Options, ReadingOptions
from proximap.runtime.run import Run
from proximap.solvers.task import Solution, Solver, Task


@dataclass(frozen=True, kw_only=True)
class Kind:
    """The functions that read and map one kind of data. Those after `unpack` take the unpacked data.

    Attributes:
        field: The field of `Data` that holds it.
        part: The field of `Problem` that holds it once it is checked.
        unpack: Turns the forms that callers hold into plain arrays, in the objects' order.
        size: Counts the objects, before most checks.
        memory: Estimates the bytes of a solve, given that count.
        work: Estimates one iteration in one dimension, in visits to a pair of a matrix.
        counts: What counts against a service's limits on objects and on points.
        read: Checks the data. The flag says whether its arrays may be changed in place.
        check: Checks it against the other fields, such as `fixed`, once those are read.
        task: What its solver is given.
        solve: Maps a task, given the solver of its `method`.
        scored: What any coordinates are measured against.
    """

    field: str
    part: str
    unpack: Callable[[Data], tuple[Data, Objects]]
    size: Callable[[Data, ReadingOptions], int]
    memory: Callable[[Data, int, ModelOptions], int]
    work: Callable[[Data, int, ModelOptions], int]
    counts: Callable[[Data, int], tuple[int, int]]
    read: Callable[[Data, Objects, ModelOptions, bool, Run], Problem]
    check: Callable[[Problem], None]
    task: Callable[[Problem, Options, Run], Task]
    solve: Callable[[Solver, Task, Run], Solution]
    scored: Callable[[Problem, Floats, Run], Scored]
