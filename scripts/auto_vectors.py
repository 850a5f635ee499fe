"""The parts of `auto_study.py` on plain vectors: unions of subspaces, and tables."""

import time
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.impute import KNNImputer
from sklearn.preprocessing import scale

from parts import Row, unit
from ssctv_cli import AutoSSC, SubspaceImputer
from ssctv_cli.core.metrics import clustering_error, completion_error
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.datasets.unions import Union
from ssctv_cli.estimators.registry import make_method

# Each union with its number of subspaces, and the missing shares at which it is solved in full.
UNIONS = {
    "plain": (Union(), 5, (0.5, 0.7)),
    "wide": (Union(100, 5, 100), 5, (0.8,)),
    "full rank": (Union(30), 10, (0.5, 0.6)),
    "small": (Union(20, 3, 40), 6, (0.55,)),
    "10 degrees": (Union(angle=10), 5, (0, 0.5)),
    "15 degrees": (Union(angle=15), 5, (0.3,)),
    "3 shared": (Union(shared=3), 5, (0.3,)),
    "noise 0.2": (Union(noise=0.2), 5, (0.6,)),
}
OTHER_UNIONS = {
    "lines": (Union(20, 1, 30), 5, (0.4,)),
    "planes in space": (Union(3, 2, 100), 3, (0,)),
    "twelve": (Union(50, 4, 40), 12, (0.5,)),
    "one": (Union(40, 5, 200), 1, (0.5,)),
    "dimension 12": (Union(dim=12), 5, (0.3,)),
}
RIVALS = ("pzf-ssc", "alt-ssc", "k-grouse", "vmc")
TRIALS = 3


def drawn(union: Union, count: int, missing: float, trial: int) -> tuple[Array, Array, Array]:
    """The clean points, the damaged ones and their labels. More holes include the fewer."""
    rng = stream("auto unions", 0, trial)
    clean, noisy, truth = union.draw(count, rng)
    return clean, np.where(rng.random(clean.shape) < missing, np.nan, noisy), truth


def unions() -> Iterator[Row]:
    """Medians over the trials, except for the shares that are exact."""
    AutoSSC().fit(drawn(Union(), 2, 0.2, 0)[1])  # compiles
    for name, (union, count, shares) in (UNIONS | OTHER_UNIONS).items():
        for missing in shares:
            scores = []
            for trial in range(TRIALS):
                clean, damaged, truth = drawn(union, count, missing, trial)
                start = time.process_time()
                model = AutoSSC(count).fit(damaged)
                seconds, holes = time.process_time() - start, np.isnan(damaged)
                error = completion_error(clean, model.restored_, holes)
                exact = np.mean(model.subspace_dims_ == union.dim)
                counted = AutoSSC().fit(damaged).n_clusters_ == count
                sce = clustering_error(truth, model.labels_)
                scores.append((sce, error, seconds, seconds / unit(), 100 * exact, 100 * counted))
            medians, means = np.median(scores, axis=0), np.mean(scores, axis=0)
            row = {"union": name, "subspaces": count, "points": len(truth), "missing": missing}
            row |= dict(zip(["sce", "completion error", "seconds", "G"], medians, strict=False))
            yield row | {"dimensions exact %": means[-2], "count exact %": means[-1]}


def limits() -> Iterator[Row]:
    """The largest missing share, in steps of 5%, at which the median SCE is at most 1."""

    def fails(method: str, union: Union, count: int, missing: float) -> bool:
        settings, failures = {"subspace_dim": union.dim} if method == "k-grouse" else {}, []
        for trial in range(TRIALS):
            _, damaged, truth = drawn(union, count, missing, trial)
            labels = make_method(method, count, 0, **settings).fit(damaged).labels_
            failures.append(clustering_error(truth, labels) > 1)
            if failures.count(failures[-1]) > TRIALS / 2:
                break
        return failures[-1]

    shares = np.arange(19) / 20
    for name, (union, count, _) in UNIONS.items():
        row: Row = {"union": name}
        for method in ("ssc-auto", *RIVALS):
            solved = bisect_left(shares.tolist(), True, key=partial(fails, method, union, count))
            row[method] = shares[solved - 1] if solved else np.nan
        yield row


def tables() -> Iterator[Row]:
    """Against k-means and KNNImputer, which both get standardised columns."""
    names = ("wine", "iris", "breast_cancer", "digits")
    sets = {name: getattr(datasets, f"load_{name}")(return_X_y=True) for name in names}
    for columns in (2, 5, 10, 30):
        points, truth = datasets.make_blobs(
            500, columns, centers=4, cluster_std=columns**0.5, random_state=0
        )
        sets[f"blobs, {columns} mixed units"] = points * np.geomspace(0.01, 1000, columns), truth
    for name, (values, truth) in sets.items():
        count, standard = truth.max() + 1, scale(values)
        model = AutoSSC(count).fit(values)
        k_means = KMeans(count, n_init=10, random_state=0).fit_predict(standard)
        holes = stream("tables", name, 0).random(values.shape) < 0.2
        imputer = SubspaceImputer().fit(damaged := np.where(holes, np.nan, standard))
        errors = (imputer.restored_ - standard)[holes]
        theirs = (KNNImputer().fit_transform(damaged) - standard)[holes]
        yield {
            "table": name,
            "sce": clustering_error(truth, model.labels_),
            "found by": model.graph_,
            "sce, k-means": clustering_error(truth, k_means),
            "rmse": np.sqrt(np.mean(errors**2)),
            "rmse, KNNImputer": np.sqrt(np.mean(theirs**2)),
            "within 1.645 sigma %": 100
            * np.mean(abs(errors) <= 1.645 * imputer.uncertainty_[holes]),
        }
