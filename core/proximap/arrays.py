"""Array types used throughout the core."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Reals = NDArray[Any]  # float32 or float64
Integers = NDArray[np.int64]
Ends = NDArray[np.uint32]  # The objects at one end of listed pairs. Unsigned, so numba checks no sign.
