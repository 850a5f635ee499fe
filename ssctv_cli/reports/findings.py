"""What a fitted model found, as labels.csv, summary.json and lines for the terminal."""

import json
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from ssctv_cli.core.metrics import CLUSTERING_SCORES
from ssctv_cli.core.types import Array
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.spreadsheet import csv_text

FORMAT = 1
LABELS, SUMMARY = FILES = ("labels.csv", "summary.json")
_LISTED = 10  # cluster sizes or flagged names on the terminal
_RUNNERS_UP = 4


def write_summary(folder: Path, source: Path, facts: dict[str, Any]) -> None:
    """Write summary.json: its format, what made it and from what, and the `facts`."""
    head = {"format": FORMAT, "ssctv": version("ssctv"), "input": source.resolve().name}
    write_text(folder / SUMMARY, json.dumps(head | facts, indent=1) + "\n")


@dataclass
class Findings:
    """The clusters that `model` found among the samples `names`."""

    source: Path
    method: str
    model: Any
    names: list[str]
    truth: Array | None
    notes: list[str]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The clustering's part of summary.json."""
        model, counts = self.model, self.model.n_clusters_scores_
        parameters = sorted(signature(type(model)).parameters)
        summary = {
            "method": self.method,
            "settings": {name: getattr(model, name) for name in parameters},
            "n_samples": len(self.names),
            "sample_shape": model.holes_.shape[1:],
            "n_clusters": model.n_clusters_,
            "n_clusters_scores": {int(k): round(float(counts[k]), 4) for k in counts},
            "cluster_sizes": np.bincount(model.labels_).tolist(),
            "subspace_dims": model.subspace_dims_.tolist(),
            "flagged": {self.names[i]: reason for i, reason in model.flagged_.items()},
            "notes": self.notes,
        }
        if hasattr(model, "view_"):
            summary |= {"view": model.view_, "graph": model.graph_}
        if self.truth is not None:
            scores = {s.name: s.compute(self.truth, model.labels_) for s in CLUSTERING_SCORES}
            summary["scores"] = scores
        return summary

    def write(self, folder: Path, **extra: Any) -> None:
        """Write labels.csv, and summary.json with the `extra` keys."""
        table = {
            "name": self.names,
            "cluster": self.model.labels_.tolist(),
            "confidence": self.model.confidence_.astype(float).round(3).tolist(),
        }
        write_text(folder / LABELS, csv_text(table))
        write_summary(folder, self.source, self.summary | extra)

    def lines(self) -> list[str]:
        """A few short lines, however many clusters there are."""
        summary, sizes = self.summary, self.summary["cluster_sizes"]
        lines = [self.count_line()] if self.model.n_clusters is None else []
        chosen = f" ({summary['view']} view, {summary['graph']} graph)" if "view" in summary else ""
        spread = f"{min(sizes)} to {max(sizes)} samples (median {np.median(sizes):.0f})"
        listed = ", ".join(map(str, sizes)) if len(sizes) <= _LISTED else spread
        lines.append(f"{self.method}{chosen} found {len(sizes)} cluster(s) of {listed}")
        flagged = [f"Flagged: {name} is {reason}" for name, reason in summary["flagged"].items()]
        lines += flagged[:_LISTED]
        if len(flagged) > _LISTED:
            lines.append(f"... and {len(flagged) - _LISTED} more, in {SUMMARY}")
        lines += [f"Note: {note}" for note in self.notes]
        return [*lines, self.score_line()] if "scores" in summary else lines

    def count_line(self) -> str:
        """The estimated number of clusters, and the runners-up on either side of it."""
        found, scores = self.summary["n_clusters"], self.summary["n_clusters_scores"]
        others = sorted(sorted(set(scores) - {found}, key=scores.get)[-_RUNNERS_UP:])
        sides = {
            "coarser": [str(k) for k in others if k < found],
            "finer": [str(k) for k in others if k > found],
        }
        line = f"Estimated k = {found}" + ": the samples do not fall into groups" * (found == 1)
        runners_up = "; ".join(f"{', '.join(ks)} ({side})" for side, ks in sides.items() if ks)
        return f"{line}. Runners-up, for -k: {runners_up}" if others else line

    def score_line(self) -> str:
        """The scores against the truth."""
        values = self.summary["scores"]
        parts = (f"{s.label} {values[s.name]:.{s.decimals}f}{s.unit}" for s in CLUSTERING_SCORES)
        return "   ".join(parts)
