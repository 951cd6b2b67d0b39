"""The array types and widths that kernels take and model files hold."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Numbers = NDArray[np.int32]
"""Users, items or groups by their place in sorted order; -1 stands for one that is unknown."""
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]

LANES = 8


def whole_lanes(columns: int) -> int:
    """The least width of whole SIMD lanes that holds this many columns."""
    return -(-columns // LANES) * LANES
