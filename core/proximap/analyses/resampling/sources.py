"""Bootstrap replicates that draw whole sources with replacement.

They ask whether another panel of judges would give the same map.
"""

from dataclasses import replace

import numpy as np

from proximap.analyses.refitting import Sampler, restarted
from proximap.analyses.solved import Solved
from proximap.inputs.problem import Problem


def sampler(solved: Solved) -> Sampler:
    problem, sources = restarted(solved, solved.result.coordinates), solved.problem.sources
    assert sources is not None
    has_object = np.array([member.degrees > 0 for member in sources.members])

    def draw(random: np.random.Generator) -> Problem:
        drawn = random.integers(len(has_object), size=len(has_object)).tolist()
        # An object that the draw left out would stay where it is, and seem certain.
        while not (covered := has_object[drawn].any(axis=0)).all():
            drawn.append(int(random.choice(np.flatnonzero(has_object[:, covered.argmin()]))))
        return replace(problem, sources=sources.taking(drawn))

    return Sampler(draw, keeps_unit=False, correction=len(has_object) / (len(has_object) - 1))
