"""Names for the arrays that the stages pass to each other."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # `ssctv video` starts without SciPy
    from scipy.sparse import csr_array

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Union[Array, "csr_array"]
Single: TypeAlias = np.float32  # a Python float would turn a kernel's loops into float64
# (height, width). A row holds one such plane a colour channel, one after the other.
Shape: TypeAlias = tuple[int, int]


@dataclass
class Expression:
    """Each sample written with the others: filled ~ coefficients @ filled."""

    coefficients: Matrix
    filled: Array
    n_iter: int = 1
    converged: bool = True
    cleaned: Array | None = None  # without noise or outliers, where the method estimates that
