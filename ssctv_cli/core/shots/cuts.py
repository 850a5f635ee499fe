"""Hard cuts, by self-expression.

The frames of a shot lie near one subspace, so each is well expressed by those just before it, and
by those just after. A cut is a place across which that fails, in both directions.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ssctv_cli.core.shots.views import colour_view, edge_view
from ssctv_cli.core.types import Array

_WINDOW = 6  # frames that express another
_LOOK_AHEAD = 3  # a flash or a damaged frame shorter than this is no cut
_RIDGE = 0.01
_CALM = 0.1  # a misfit that even a still shot may have
_STANDS_OUT = 1.46  # how far a cut's misfit exceeds its surroundings; lower finds more cuts
# A change of the mean colour is a cut if it exceeds so many times those around it, by this much.
_HUE_STANDS_OUT, _LEAST_HUE = 4, 0.035
REACH = _WINDOW + _LOOK_AHEAD + 2  # the frames on each side that a score depends on


def cut_scores(frames: Array) -> Array:
    """The evidence for a cut just before each frame, which is 1 at the threshold.

    It is misfit[t] / (the mean misfit at t-2, t-1, t+1 and t+2, plus a floor). A fast pan has a
    high misfit too, but not one that stands out. The misfit is a geometric mean over two views
    and both directions of time. A sudden change of hue counts too, though all edges stay.
    """
    if len(frames) < 2:
        return np.zeros(len(frames))
    by_colour, by_edges = (
        np.sqrt(_from_before(atoms) * _from_before(atoms[::-1])[::-1])
        for atoms in (colour_view(frames), edge_view(frames))
    )
    misfit = np.sqrt(by_colour * np.maximum(by_edges, by_colour / 4))  # plain frames have no edges
    hue = _hue_changes(frames.mean(axis=(1, 2)))
    by_hue = hue / (_around(hue) * _HUE_STANDS_OUT + _LEAST_HUE)
    return np.r_[0, np.maximum(misfit / (_around(misfit) + _CALM) / _STANDS_OUT, by_hue)]


def _around(values: Array) -> Array:
    """The mean of the two values before each and the two after."""
    return np.convolve(np.pad(values, 2, "reflect"), np.array([1, 1, 0, 1, 1]) / 4, "valid")


def _hue_changes(colours: Array) -> Array:
    """For t from 1: the least distance between a mean colour just before t and one from t on.

    The darker colour is compared with every multiple of the other, so exposure does not count.
    """
    padded = np.pad(colours, [(_LOOK_AHEAD - 1, _LOOK_AHEAD - 1), (0, 0)], "edge").astype(float)
    windows = sliding_window_view(padded, _LOOK_AHEAD, axis=0)
    before, after = windows[:-_LOOK_AHEAD, :, :, None], windows[_LOOK_AHEAD:, :, None, :]
    aa, bb, ab = (
        (a * b).sum(axis=1) for a, b in [(before, before), (after, after), (before, after)]
    )
    squares = (aa * bb - ab**2) / (np.maximum(aa, bb) + 1e-9)
    return np.sqrt(squares.min(axis=(1, 2)).clip(0) / colours.shape[1])


def _from_before(atoms: Array) -> Array:
    """For t from 1: the least |x - A c| among the next few frames x.

    A holds the frames before t, and c minimises |x - A c|^2 + ridge |c|^2.
    """
    n, span = len(atoms), _WINDOW + _LOOK_AHEAD
    # Every product that is needed lies on a band of the Gram matrix.
    padded = np.pad(atoms, [(_WINDOW - 1, _LOOK_AHEAD + span), (0, 0)], "edge")
    length = n + span
    band = np.array(
        [np.einsum("ij,ij->i", padded[:length], padded[lag : lag + length]) for lag in range(span)]
    )
    i, j = np.ogrid[:_WINDOW, :span]
    products = band[np.abs(i - j), np.arange(n - 1)[:, None, None] + np.minimum(i, j)]
    gram, wanted = products[..., :_WINDOW], products[..., _WINDOW:]
    c = np.linalg.solve(gram + _RIDGE * np.eye(_WINDOW), wanted)
    squares = 1 - (c * (wanted + _RIDGE * c)).sum(axis=1)
    return np.sqrt(squares.min(axis=1).clip(0))
