"""The one way to plot: panels of curves with one legend, or of heat maps with one scale."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ssctv_cli.core.types import Array
from ssctv_cli.reports.canvas import new_figure, save_figure

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a $ in a user's name is a dollar
    "text.usetex": False,
}
_MARKERS, _DASHES = "osD^vPX<>", ("-", "--", ":", "-.")
_PANEL_WIDTH, _PANEL_HEIGHT, _LETTER, _LINE = 3.4, 2.8, 0.075, 0.19  # inches
_MOST_ACROSS = 3


class Look(NamedTuple):
    """How a method is drawn. Those of one colour differ in their `variant`."""

    title: str
    colour: str
    variant: int = 0

    @property
    def style(self) -> dict[str, Any]:
        """Matplotlib's keywords."""
        marker = _MARKERS[(sum(self.colour.encode()) + self.variant) % len(_MARKERS)]
        dashes = _DASHES[self.variant % len(_DASHES)]
        return {"color": self.colour, "marker": marker, "linestyle": dashes, "markersize": 5}


class Curve(NamedTuple):
    """One method's figures. Text in `x` gives separate points, and no `x` a level line."""

    look: Look
    x: Array | None
    y: Array
    spread: Array | None = None


@dataclass
class Plot:
    """Panels by their titles. Each holds curves, or a table of values for a heat map."""

    name: str  # of its files
    title: str
    x_label: str
    y_label: str
    panels: Mapping[str, list[Curve] | pd.DataFrame]
    is_log: bool = False  # along x
    higher_is_better: bool = False  # in a heat map, the better end is light
    ceiling: float = np.inf  # of a heat map's scale

    def save(self, folder: Path, kinds: Iterable[str] = ("png", "pdf")) -> None:
        """Write `name`.png and .pdf."""
        folder.mkdir(exist_ok=True)
        with rc_context(_STYLE):
            figure = self._figure()
            for kind in kinds:
                save_figure(figure, folder / f"{self.name}.{kind}")
                figure.set_layout_engine("none")  # once is enough, and it is slow

    def _figure(self) -> Figure:
        panels = list(self.panels.values())
        maps = [panel for panel in panels if isinstance(panel, pd.DataFrame)]
        looks = {c.look: None for panel in panels if isinstance(panel, list) for c in panel}
        names = [_short(look.title) for look in looks]
        across = 2 if len(panels) == 4 else min(len(panels), _MOST_ACROSS)
        down = -(-len(panels) // across)
        figure = new_figure(
            across * _PANEL_WIDTH + 0.8 + _LETTER * max(map(len, names), default=0),
            max(down * _PANEL_HEIGHT, _LINE * (len(names) + 3)) + 0.3,
        )
        figure.suptitle(self.title, wrap=True)
        for i, (title, panel) in enumerate(self.panels.items()):
            axes = figure.add_subplot(down, across, i + 1)
            axes.set(title=_short(title), xlabel=self.x_label, ylabel=self.y_label)
            if isinstance(panel, list):
                self._draw_curves(axes, panel)
            else:
                self._draw_map(axes, panel, pd.concat(maps).to_numpy(float))
        if maps:
            figure.colorbar(figure.axes[0].images[0], ax=figure.axes, shrink=0.8, aspect=30)
        else:
            lines = [Line2D([], [], **look.style) for look in looks]
            figure.legend(lines, names, loc="outside right center", frameon=False)
        return figure

    def _draw_map(self, axes: Axes, table: pd.DataFrame, everything: Array) -> None:
        finite = everything[np.isfinite(everything)]
        low, high = finite.min(initial=0), min(finite.max(initial=1e-3), self.ceiling)
        colours = "viridis" if self.higher_is_better else "viridis_r"
        values = table.to_numpy(float)
        axes.imshow(values, colours, vmin=low, vmax=high, origin="lower", aspect="auto")
        for axis, labels in ((axes.xaxis, table.columns), (axes.yaxis, table.index)):
            step = len(labels) // 10 + 1
            texts = ["none" if pd.isna(value) else f"{value:g}" for value in labels[::step]]
            axis.set_ticks(range(0, len(labels), step), texts)
        for (row, column), value in np.ndenumerate(values) if max(values.shape) <= 8 else ():
            if np.isfinite(value):
                is_light = (value > (low + high) / 2) == self.higher_is_better
                text = f"{value:.0f}" if max(high, value) > 10 else f"{value:.2f}"
                colour = "black" if is_light else "white"
                axes.text(column, row, text, color=colour, size=8, ha="center", va="center")

    def _draw_curves(self, axes: Axes, curves: list[Curve]) -> None:
        longest_first = sorted((np.asarray(c.x) for c in curves if _is_text(c.x)), key=len)[::-1]
        texts = list(dict.fromkeys(text for x in longest_first for text in x))
        n_points = sum(curve.x is not None for curve in curves)  # the level lines come last
        for i, (look, x, y, spread) in enumerate(curves):
            if x is None:
                axes.axhline(y[0], linewidth=1, **look.style)
                continue
            if texts:  # side by side, so that equal figures do not hide each other
                shift = 0.6 * ((i + 0.5) / n_points - 0.5)
                x = np.array([texts.index(text) for text in x]) + shift
            axes.plot(x, y, **look.style | ({"linestyle": ""} if texts else {"linewidth": 1.3}))
            if spread is not None and np.isfinite(spread).any():
                axes.vlines(x, y - spread, y + spread, color=look.colour, linewidth=1, alpha=0.4)
        low, high = axes.get_ylim()
        if not any((curve.y < 0).any() for curve in curves):  # only a bar would reach below zero
            axes.set_ylim(bottom=max(low, -0.03 * high))
        axes.grid(alpha=0.3)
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
