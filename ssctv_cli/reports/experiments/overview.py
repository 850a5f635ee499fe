"""All that the tables and plots read off a folder's trials and record, worked out once."""

import re
from collections import Counter
from typing import Any
from zlib import crc32

import pandas as pd

from ssctv_cli.core.metrics import Score
from ssctv_cli.datasets.catalog import MOTION_SETS
from ssctv_cli.experiments.formats import CELL_COLUMNS
from ssctv_cli.notation import spelled
from ssctv_cli.reports.experiments.drawing import Look
from ssctv_cli.reports.experiments.standings import (
    DAMAGE,
    MEASURES,
    NO_DAMAGE,
    over_sets,
    standings,
    usual_damage,
)
from ssctv_cli.reports.experiments.titles import (
    BUILT_IN,
    damage_title,
    in_order,
    method_title,
    set_title,
)

_MOTION_NAMES = rf"({'|'.join(MOTION_SETS)})(_gross[\d.]+)?"
_OTHER_COLOURS = ("black", "navy", "chocolate", "indigo", "olive", "deeppink", "teal", "maroon")
_NAMED_FOR_THEIR_FILL = ("ssc-0", "ssc-ave")


class Overview:
    """The standings of a run, with its methods' names and looks, and what it is to show."""

    def __init__(self, trials: pd.DataFrame, record: dict[str, Any]) -> None:
        self.trials, self.cells = trials, record.get("cells", [])
        self.is_motion = trials["dataset"].str.fullmatch(_MOTION_NAMES)
        self.unions = {cell["dataset"]: cell["union"] for cell in self.cells if "union" in cell}
        listed = {name: s for cell in self.cells for name, s in cell.get("scores", {}).items()}
        self.measures = {
            name: Score(name, name, "", {"higher": True, "lower": False}.get(s["better"]), 3)
            for name, s in listed.items()
        } | MEASURES

        # A motion set is scored as a whole, whatever the number of motions.
        whole = trials.assign(n_clusters=trials["n_clusters"].mask(self.is_motion, 0))
        self.standings = standings(whole, self.measures)
        self.real = self.standings[~self.standings["dataset"].isin(self.unions)]
        self.means = over_sets(self.real, self.measures)
        self.compares_sets = self.real["dataset"].nunique() > 1

        chosen = tuple(record.get("summary", ()))
        was_run = chosen in trials.groupby(DAMAGE).groups
        self.damage: tuple[str, float] = chosen if was_run else usual_damage(trials)

        featured = ["sce", "psnr", *record.get("featured", ()), *listed]
        if (trials["completion_error"].notna() & trials["psnr"].isna()).any():
            featured.insert(1, "completion_error")  # vectors have no PSNR
        self.featured = [n for n in dict.fromkeys(featured) if n in set(self.standings["score"])]
        self.looks = self._looks()
        self._settings = {_place(cell): _settings(cell) for cell in self.cells}

    def title(self, method: str) -> str:
        """A method's name in every table and plot."""
        return self.looks[method].title

    def settings(self, standing: Any) -> str:
        """All that the method was given in one cell; empty for a mean over the sets."""
        return self._settings.get(_place(standing._asdict()), "")

    @property
    def notice(self) -> str:
        """Says that trials are still to run, if any are."""
        short = [cell for cell in self.cells if cell.get("planned", 0) > cell.get("trials", 0)]
        if not short:
            return ""
        count, first = sum(cell["planned"] - cell["trials"] for cell in short), short[0]
        return (
            f"UNFINISHED: {count:,} trial(s) have not run, first of {method_title(first['method'])}"
            f" on {set_title(first['dataset'], first['n_clusters'])}"
            f" with {damage_title(first['damage'], first['spa'])}."
        )

    def _looks(self) -> dict[str, Look]:
        """For each method and swept entry. The colour depends only on the method that runs."""
        looks: dict[str, Look] = {}
        uses: Counter[tuple[str, str]] = Counter()
        for column in ("method", "entry"):
            for name in in_order(self.trials[column].dropna(), BUILT_IN):
                cells = [cell for cell in self.cells if cell.get(column) == name]
                runs = next((cell["runs"] for cell in cells if "runs" in cell), name)
                own = _OTHER_COLOURS[crc32(name.partition(" (")[0].encode()) % len(_OTHER_COLOURS)]
                colour = BUILT_IN[runs][1] if runs in BUILT_IN else own
                remarks = _remarks(name, self.trials[self.trials[column] == name], cells)
                look = Look(method_title(name, *remarks), colour, uses[column, colour])
                looks.setdefault(name, look)
                uses[column, colour] += 1
        return looks


def _remarks(name: str, trials: pd.DataFrame, cells: list[dict[str, Any]]) -> list[str]:
    """The fill and view that a method was given, unless its name shows them."""
    remarks = []
    for stage in ("fill", "view"):
        given = set(trials[stage].dropna())
        if stage == "fill" and name.partition(" (")[0] not in _NAMED_FOR_THEIR_FILL:
            given |= {cell["own_fill"] for cell in cells if "own_fill" in cell}
        if trials["tuned"].dropna().astype(str).str.contains(rf"\b{stage}=").any():
            given = {"tuned"}
        text = " or ".join(sorted(given))
        is_named = {stage, text} & set(re.findall(r"[\w-]+", name.lower()))
        if text and not is_named and stage not in set(trials["swept"]):
            remarks.append(f"{text} {stage}")
    return remarks


def _place(cell: dict[str, Any]) -> tuple[Any, ...]:
    """As the standings have it: no kind of damage at a share of 0, and no number of motions."""
    count = 0 if cell["dataset"].partition("_gross")[0] in MOTION_SETS else cell["n_clusters"]
    cell = cell | {"n_clusters": count, "damage": cell["damage"] if cell["spa"] else NO_DAMAGE}
    return tuple(cell[column] for column in CELL_COLUMNS)


def _settings(cell: dict[str, Any]) -> str:
    stages = {key: cell[key] for key in ("fill", "view") if cell.get(key)}
    return spelled(stages | cell.get("settings", {}))
