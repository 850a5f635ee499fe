"""Samples are rows: their lengths, and a few that stand for many."""

import numpy as np

from ssctv_cli.core.types import Array


def norms(rows: Array) -> Array:
    """Each row's length as a column, with 1 for a zero row, so that it is safe to divide by."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]
    lengths[lengths == 0] = 1
    return lengths


def unit_rows(rows: Array) -> Array:
    """Each row divided by its length; a zero row stays zero."""
    return rows / norms(rows)


def observed_norms(samples: Array) -> Array:
    """Each sample's length, estimated from its observed entries alone."""
    share = np.maximum((~np.isnan(samples)).mean(axis=1, keepdims=True), 1 / samples.shape[1])
    return norms(np.nan_to_num(samples)) / np.sqrt(share).astype(samples.dtype)


def evenly(count: int, most: int) -> Array:
    """At most `most` indices below `count`, evenly spaced."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
