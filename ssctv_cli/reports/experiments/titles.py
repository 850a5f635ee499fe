"""How methods, data sets and damage are named and ordered in tables and plots."""

from collections.abc import Iterable

from natsort import natsorted, ns

from ssctv_cli.core.metrics import Score
from ssctv_cli.datasets.catalog import MOTION_SETS, SOURCES

# How papers spell each built-in method, and its colour in every plot.
BUILT_IN = {
    "ssc-0": ("SSC-0", "#7f7f7f"),
    "ssc-ave": ("SSC-AVE", "#ff7f0e"),
    "ssc-tv": ("SSC-TV", "#1f77b4"),
    "ssc-tv-printed": ("SSC-TV-printed", "#aec7e8"),
    "ssc-auto": ("SSC-Auto", "#d62728"),
    "ssc": ("SSC", "#2ca02c"),
    "lrsc": ("LRSC", "#9467bd"),
    "ssc-outliers": ("SSC-outliers", "#98df8a"),
    "lrsc-outliers": ("LRSC-outliers", "#c5b0d5"),
    "rpca": ("RPCA", "#c49c94"),
    "ssc-omp": ("SSC-OMP", "#8c564b"),
    "ensc": ("EnSC", "#e377c2"),
    "lsr": ("LSR", "#17becf"),
    "tsc": ("TSC", "#bcbd22"),
    "spectral": ("Spectral", "#ffbb78"),
    "kmeans": ("k-means", "#b0b0b0"),
    "pzf-ssc": ("PZF-SSC", "#e6ab02"),
    "alt-ssc": ("Alt-SSC", "#393b79"),
    "k-grouse": ("k-GROUSE", "#1b7f6b"),
    "vmc": ("VMC", "#a6328c"),
    "motion": ("Motion", "#b2182b"),
}


def method_title(method: str, *remarks: str) -> str:
    """A built-in method as papers spell it, and others as they are. Remarks join its settings."""
    name, bracket, settings = method.partition(" (")
    title = BUILT_IN.get(name, [name])[0] + bracket + settings
    if not remarks:
        return title
    start = f"{title[:-1]}, " if bracket and title.endswith(")") else f"{title} ("
    return f"{start}{', '.join(remarks)})"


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
    return f"{score.label} ({score.unit})" if score.unit else score.label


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
