"""How methods, data sets and damage are named and ordered in tables and plots."""

from collections.abc import Iterable

from natsort import natsorted, ns

from ssctv_cli.core.metrics import Score
from ssctv_cli.datasets.catalog import MOTION_SETS, SOURCES
from ssctv_cli.estimators.registry import METHODS

_NOT_CAPITALS = {
    "ssc-auto": "SSC-Auto",
    "ssc-tv-printed": "SSC-TV-printed",
    "ssc-outliers": "SSC-outliers",
    "lrsc-outliers": "LRSC-outliers",
    "ensc": "EnSC",
    "alt-ssc": "Alt-SSC",
    "k-grouse": "k-GROUSE",
    "kmeans": "k-means",
    "spectral": "Spectral",
    "motion": "Motion",
}


def method_title(method: str) -> str:
    """A built-in method as papers spell it, also before its settings; other names as they are."""
    name, bracket, settings = method.partition(" (")
    return _NOT_CAPITALS.get(name, name.upper() if name in METHODS else name) + bracket + settings


def dataset_title(dataset: str) -> str:
    """A benchmark as papers spell it; the user's own as it is."""
    name, _, share = dataset.partition("_gross")
    if share and name in MOTION_SETS:
        return f"{SOURCES[name].title} with {share}% gross errors"
    return SOURCES[dataset].title if dataset in SOURCES else dataset


def set_title(dataset: str, n_clusters: int) -> str:
    """Such as "Yale B, L=5". Without a data set, it is a mean over all of them."""
    return with_clusters(dataset_title(dataset) or "Mean over the sets", n_clusters)


def with_clusters(title: str, n_clusters: int) -> str:
    """A title followed by the number of clusters, unless that is 0 for "any"."""
    return f"{title}, L={n_clusters}".removeprefix(", ") if n_clusters else title


def score_title(score: Score) -> str:
    """A score with its unit, such as "PSNR (dB)"."""
    return score.label + f" ({score.unit})" * bool(score.unit)


def percent(share: float) -> str:
    """0.2 as 20%."""
    return f"{100 * share:g}%"


def damage_title(kind: str, spa: float) -> str:
    """Such as "20% blocks"."""
    return f"{percent(spa)} {kind}" if spa else "no damage"


def in_order(values: Iterable[str], known: Iterable[str]) -> list[str]:
    """The distinct `values`: first those that are `known`, in that order, then the rest by name."""
    rank = {value: place for place, value in enumerate(known)}

    def place(value: str) -> int:
        return rank.get(value, rank.get(value.partition(" (")[0], len(rank)))

    return sorted(natsorted(set(values), alg=ns.FLOAT), key=place)


def trial_counts(counts: Iterable[int]) -> str:
    """For a caption: how many trials the cells have."""
    fewest, *others = sorted(set(counts))
    return f"trials a cell: {fewest}" + (f" to {others[-1]}" if others else "")
