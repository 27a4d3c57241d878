"""The routines of scipy that run on its own copy of BLAS, which must be held to one thread as numpy's is.

They are slow to load, so import this module inside the function that needs one.
"""

from typing import Any

import scipy
from scipy.linalg import cho_solve
from scipy.sparse.linalg import SuperLU, cg, splu

from proximap.runtime.blas import SERIAL_BLAS

__all__ = ["SuperLU", "cg", "cho_solve", "minimize", "splu"]

SERIAL_BLAS.find_libraries()


def minimize(*arguments: Any, **options: Any) -> Any:
    """Call `scipy.optimize.minimize`, which is loaded only now.

    Its package takes as long again to load, and the other routines' users need not wait for it.
    """
    return scipy.optimize.minimize(*arguments, **options)
