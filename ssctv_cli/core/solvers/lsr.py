"""Least-squares self-expression (Lu et al. 2012)."""

import numpy as np
import scipy.linalg

from ssctv_cli.core.types import Array


def least_squares(samples: Array, ridge: float) -> Array:
    """The minimiser of |X - C X|_F^2 + ridge |C|_F^2 with diag(C) = 0.

    With P = (X X' + ridge I)^-1, it is C_ij = -P_ij / P_ii.
    """
    rows = samples.astype(float)  # in float32, a small ridge would drown in the rounding
    precision = scipy.linalg.inv(rows @ rows.T + ridge * np.eye(len(rows)))
    coefficients = (-precision / np.diag(precision)[:, None]).astype(np.float32)
    np.fill_diagonal(coefficients, 0)
    return coefficients
