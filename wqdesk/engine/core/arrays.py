"""Names for the array types."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Texts = NDArray[np.object_]
Dates = NDArray[np.datetime64]
