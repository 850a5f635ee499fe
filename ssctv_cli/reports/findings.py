"""What a fitted model found, as labels.csv, summary.json and lines for the terminal."""

import json
import warnings
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.types import Array
from ssctv_cli.files.atomic import write_text
from ssctv_cli.files.spreadsheet import csv_text

FORMAT = 1
FILES = ("labels.csv", "summary.json")
_LISTED = 10


def fit_with_notes(model: Any, samples: Array) -> list[str]:
    """Fit, and return what the user should know about the result."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model.fit(samples)
    notes = [str(warning.message) for warning in caught]
    if model.n_components_ > model.n_clusters_:
        notes.append(
            f"The graph falls into {model.n_components_} unconnected parts, more than the "
            f"{model.n_clusters_} cluster(s); similar parts were joined"
        )
    if model.n_clusters_ < (model.n_clusters or 0):
        notes.append(f"The graph parts into only {model.n_clusters_} clusters")
    return notes


@dataclass
class Findings:
    source: Path
    method: str
    model: Any
    names: list[str]
    truth: Array | None
    notes: list[str]

    @cached_property
    def summary(self) -> dict[str, Any]:
        model = self.model
        summary = {
            "format": FORMAT,
            "ssctv": version("ssctv"),
            "input": self.source.resolve().name,
            "method": self.method,
            "settings": model.get_params(),
            "n_samples": len(self.names),
            "sample_shape": model.restored_.shape[1:],
            "n_clusters": model.n_clusters_,
            "n_clusters_scores": {k: round(s, 4) for k, s in model.n_clusters_scores_.items()},
            "cluster_sizes": np.bincount(model.labels_).tolist(),
            "subspace_dims": model.subspace_dims_.tolist(),
            "flagged": {self.names[i]: reason for i, reason in model.flagged_.items()},
            "notes": self.notes,
        }
        if hasattr(model, "view_"):
            summary |= {"view": model.view_, "graph": model.graph_}
        if self.truth is not None:
            summary["scores"] = {
                "sce": clustering_error(self.truth, model.labels_),
                "nmi": normalized_mutual_info_score(self.truth, model.labels_),
                "ari": adjusted_rand_score(self.truth, model.labels_),
            }
        return summary

    def write(self, folder: Path, **extra: Any) -> None:
        table = pd.DataFrame({"name": self.names, "cluster": self.model.labels_})
        table["confidence"] = self.model.confidence_.round(3)
        write_text(folder / "labels.csv", csv_text(table))
        write_text(folder / "summary.json", json.dumps(self.summary | extra, indent=1) + "\n")

    def lines(self) -> list[str]:
        summary, lines = self.summary, []
        if scores := summary["n_clusters_scores"]:
            best = sorted(scores, key=scores.get, reverse=True)[:4]
            evidence = ", ".join(f"k={k}: {scores[k]:.2f}" for k in best)
            lines.append(f"Estimated k = {summary['n_clusters']} (evidence: {evidence})")
        chosen = f" ({summary['view']} view, {summary['graph']} graph)" if "view" in summary else ""
        sizes = ", ".join(map(str, summary["cluster_sizes"]))
        lines.append(f"{self.method}{chosen} found {summary['n_clusters']} cluster(s) of {sizes}")
        flagged = [f"Flagged: {name} is {reason}" for name, reason in summary["flagged"].items()]
        lines += flagged[:_LISTED]
        if len(flagged) > _LISTED:
            lines.append(f"... and {len(flagged) - _LISTED} more, in summary.json")
        lines += [f"Note: {note}" for note in self.notes]
        if "scores" in summary:
            lines.append(
                "SCE {sce:.2f}%   NMI {nmi:.3f}   ARI {ari:.3f}".format(**summary["scores"])
            )
        return lines
