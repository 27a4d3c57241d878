"""Warnings that a solve used a sample or stopped early: `sampled` and `not_converged`."""

from proximap.analyses.solved import Solved
from proximap.results import Notice


def check_sampling(solved: Solved) -> Notice | None:
    if not (sampled := solved.result.stress.sampled_pairs):
        return None
    how = (
        "" if solved.options.method == "classical" else "A sample was mapped and the rest placed against it. "
    )
    return Notice("sampled", f"{how}Stress is estimated from {sampled} pairs.")


def check_convergence(solved: Solved) -> Notice | None:
    if (reason := solved.result.stop_reason) not in ("max_iterations", "time_limit"):
        return None
    message = f"`{reason}` stopped the solve, so this is the best map so far. Raise it to go on."
    return Notice("not_converged", message)
