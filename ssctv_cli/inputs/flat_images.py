"""What flat vectors reveal of the images in them: read rightly, neighbouring pixels are alike."""

import numpy as np

from ssctv_cli.core.types import Array, Shape


def is_column_major(rows: Array, size: Shape, in_doubt: bool) -> bool:
    by_rows, by_columns = _roughness(rows, size[1]), _roughness(rows, size[0])
    is_clear = abs(by_rows - by_columns) > 0.1 * max(by_rows, by_columns)
    return by_columns < by_rows if is_clear else in_doubt


def likely_shape(rows: Array, column_major: bool) -> Shape | None:
    d = rows.shape[1]
    lags = [lag for lag in range(6, d // 6 + 1) if d % lag == 0 and 1 / 4 <= lag * lag / d <= 4]
    lag = min(lags, key=lambda lag: _roughness(rows, lag), default=0)
    if not lag or _roughness(rows, lag) > 0.75 * _roughness(rows, lag // 2):
        return None
    return (lag, d // lag) if column_major else (d // lag, lag)


def _roughness(rows: Array, lag: int) -> float:
    few = rows[:: len(rows) // 200 + 1]
    steps = np.abs(few[:, lag:] - few[:, :-lag])
    return float(steps[np.isfinite(steps)].mean()) if np.isfinite(steps).any() else np.inf
