"""A plot of methods in panels, as PDF and PNG.

The margins are fixed, since Matplotlib's own layout would take longer than a small run's trials.
"""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ssctv_cli.core.types import Array
from ssctv_cli.reports.titles import method_title

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # a fixed place, which spares Matplotlib a search
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.3,
    "text.parse_math": False,  # a $ in a user's name is a dollar
    "text.usetex": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_COLOURS = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])  # the strong ones first
_MARKERS = "osD^vPX<>"
# In inches: a panel, the room to its left, below and above, and a legend's letter and line.
_WIDTH, _HEIGHT, _LEFT, _BELOW, _ABOVE, _LETTER, _LINE = 2.7, 2.0, 0.7, 0.5, 0.35, 0.075, 0.19
_MOST_ACROSS = 3


@dataclass(frozen=True)
class Curve:
    """One method's figures. Text in `x` gives separate points, and no `x` a level line."""

    method: str
    x: Array | None
    y: Array
    spread: Array | None = None


Panels = dict[str, list[Curve]]  # by their titles


@dataclass(frozen=True)
class Plot:
    """Panels with one legend."""

    name: str  # of its files
    caption: str
    x_label: str
    y_label: str
    panels: Panels
    is_log: bool = False  # along x

    def save(self, folder: Path, methods: list[str]) -> None:
        """Write `name`.pdf and .png. A method's place in `methods` gives its colour and marker."""
        folder.mkdir(exist_ok=True)
        with rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in another script
            figure = self._figure(methods)
            figure.savefig(folder / f"{self.name}.png", dpi=130, metadata={"Software": None})
            figure.savefig(folder / f"{self.name}.pdf", metadata={"CreationDate": None})

    def _figure(self, methods: list[str]) -> Figure:
        shown = {curve.method for curves in self.panels.values() for curve in curves}
        names = {method: _short(method_title(method)) for method in methods if method in shown}
        looks = {
            method: {"color": _COLOURS[i % len(_COLOURS)], "marker": _MARKERS[i % len(_MARKERS)]}
            for i, method in enumerate(methods)
        }
        across = 2 if len(self.panels) == 4 else min(len(self.panels), _MOST_ACROSS)
        down = -(-len(self.panels) // across)
        is_text = any(_is_text(curve.x) for curves in self.panels.values() for curve in curves)
        step_x, step_y = _LEFT + _WIDTH, _ABOVE + _HEIGHT + _BELOW * (1.5 if is_text else 1)
        width = across * step_x + 0.8 + _LETTER * max(map(len, names.values()))
        height = max(down * step_y, _ABOVE + _LINE * (len(names) + 1))

        figure = Figure((width, height))
        for i, (title, curves) in enumerate(self.panels.items()):
            left = i % across * step_x + _LEFT
            bottom = height - i // across * step_y - _ABOVE - _HEIGHT
            axes = figure.add_axes(
                (left / width, bottom / height, _WIDTH / width, _HEIGHT / height)
            )
            axes.set(title=_short(title), xlabel=self.x_label, ylabel=self.y_label)
            self._draw(axes, curves, looks)
        dashes = {c.method: "--" for curves in self.panels.values() for c in curves if c.x is None}
        figure.legend(
            [Line2D([], [], ls=dashes.get(m, "-"), markersize=5, **looks[m]) for m in names],
            names.values(),
            loc="upper left",
            bbox_to_anchor=(across * step_x / width, 1 - (_ABOVE - 0.1) / height),
            frameon=False,
        )
        return figure

    def _draw(self, axes: Axes, curves: list[Curve], looks: dict[str, dict]) -> None:
        longest_first = sorted((np.asarray(c.x) for c in curves if _is_text(c.x)), key=len)[::-1]
        texts = list(dict.fromkeys(text for x in longest_first for text in x))
        n_points = sum(curve.x is not None for curve in curves)  # the level lines come last
        for i, curve in enumerate(curves):
            look, x = looks[curve.method], curve.x
            if x is None:
                axes.axhline(curve.y[0], linestyle="--", linewidth=1, markersize=4, **look)
                continue
            if texts:  # side by side, so that equal figures do not hide each other
                shift = 0.6 * ((i + 0.5) / n_points - 0.5)
                x = np.array([texts.index(text) for text in x]) + shift
            axes.plot(x, curve.y, linewidth=0 if texts else 1.3, markersize=5, **look)
            if curve.spread is not None and np.isfinite(curve.spread).any():
                ends = np.stack(
                    [curve.y - curve.spread, curve.y + curve.spread, np.nan * x], axis=1
                )
                axes.plot(x.repeat(3), ends.ravel(), color=look["color"], linewidth=1, alpha=0.4)
        low, high = axes.get_ylim()
        if all((curve.y >= 0).all() for curve in curves):  # only a bar would reach below zero
            axes.set_ylim(bottom=max(low, -0.03 * high))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if texts:
            labels = [_short(text, 18) for text in texts]
            axes.set_xticks(range(len(texts)), labels, rotation=30, ha="right")
            axes.set(xlabel="", xlim=(-0.5, len(texts) - 0.5))
        elif self.is_log:
            axes.set_xscale("log")
            low, high = axes.get_xlim()
            axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high > 50 * low else (1, 2, 5)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_locator(NullLocator())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def _is_text(x: Array | None) -> bool:
    return x is not None and x.dtype.kind not in "iuf"


def _short(text: str, longest: int = 48) -> str:
    """Cut from the middle, since names that share a start differ at their end."""
    half = longest // 2 - 2
    return text if len(text) <= longest else f"{text[:half]}...{text[-half:]}"
