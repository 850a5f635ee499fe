"""SSC-Auto's choice of a view, a number of clusters and a cut; see docs/ssc-auto.md."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import ndimage

from ssctv_cli.core.auto.judging import cut_cost, mean_leak, unexplained
from ssctv_cli.core.auto.spaces import Space
from ssctv_cli.core.auto.straightening import straightened
from ssctv_cli.core.graphs.count import count_scores
from ssctv_cli.core.graphs.links import components, indicators, join_components, margins
from ssctv_cli.core.graphs.merging import Links, partitions
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.metrics import mistakes
from ssctv_cli.core.repair.alignment import Lineup, complete_in_line
from ssctv_cli.core.repair.completion import Donors
from ssctv_cli.core.repair.pyramid import working_copies
from ssctv_cli.core.rows import evenly
from ssctv_cli.core.types import Array, Shape

Key = TypeVar("Key")
_FINE_VIEWS = ("texture", "contrast")  # these need crops in line to a fraction of a pixel
_POWERS = (0.4, 0.6, 0.8, 1.0)  # from cuts of even sizes to cuts with the cleanest borders
_QUICK_POWER = 0.8  # of the one cut that a view is judged by; more cuts choose no better
_LINKED_SHARE = 0.8  # of an average cluster; more links than it has members would have to leave it
_LINKS = (3, 13)  # of a sample, at least and at most; more would short-cut classes that are curves
_GUESSED_SIZE = 15  # of a cluster, before any is counted
_SHAPE_BONUS = 0.12  # of the shape view, which is seldom far wrong where the others look as good
_ENOUGH, _ENOUGH_A_CLUSTER = 10_000, 250  # samples, to choose a view and learn its metric from
_OUTLYING = 2  # times its cluster's median gap, beyond which a sample loses confidence
_SKIP_TEXTURE = 1.6  # contrast's unexplained share over shape's; texture has never won beyond it


@dataclass
class Choice:
    """What SSC-Auto settled on."""

    space: Space
    n_links: int
    cut: Cut
    scores: dict[str, float]  # of each view
    candidates: list[Array]  # the graph's candidate partitions, the chosen one among them

    def confidence(self) -> Array:
        """High where nearby votes are clear, the candidates agree, and little was missing.

        A tight group in the wrong cluster has clear votes too, but a finer cut sets it apart first.
        An outlier also gets clear votes, so samples far from any neighbour lose confidence.
        """
        graph, labels = self.cut.graph, self.cut.labels
        near = graph @ indicators(labels)
        votes = near + graph @ (near / near.sum(axis=1)[:, None])
        count = min(labels.max() * 5 // 4 + 2, len(labels))
        (finer,) = partitions(Links.of(graph), count, _POWERS[-1:])
        agreement = np.mean([~mistakes(labels, other) for other in self.candidates], axis=0)
        agreement *= np.where(mistakes(labels, finer), 0.5, 1)
        gaps = self.space.gaps()
        usual = np.asarray(ndimage.median(gaps, labels, np.arange(labels.max() + 1)))[labels]
        agreement *= np.minimum(_OUTLYING * usual / gaps, 1)
        return margins(votes, labels) * np.sqrt(self.space.donors.observed) * agreement


def choose(lineup: Lineup, count: int | None, only: str | None = None) -> Choice:
    """Cluster the completed images in the view that suits them, or in the `only` one."""
    return choose_among(
        lambda few: _spaces(replace(lineup, donors=few), only), lineup.donors, count
    )


def choose_among(
    spaces_of: Callable[[Donors], list[Space]], donors: Donors, count: int | None
) -> Choice:
    """Cluster the `donors` in the best of their spaces, which is chosen on a part of many."""
    few, n = donors, len(donors.atoms)
    part = evenly(n, max(_ENOUGH, _ENOUGH_A_CLUSTER * (count or n)))
    if len(part) < n:
        few = replace(donors, atoms=donors.atoms[part], observed=donors.observed[part])
    spaces = spaces_of(few)
    evidence = {} if count else _count_evidence(spaces)
    count = count or _best(evidence)
    scores = _view_scores(spaces, count)
    space = _best(scores).extended(donors) if len(part) < n else _best(scores)
    n_links = int(np.clip(_LINKED_SHARE * n / count, *_LINKS))
    graph = space.graph(n_links)
    links, (n_components, component) = Links.of(graph), components(graph)
    if n_components >= count:
        candidates = [join_components(component, space.atoms, count)]
    else:
        candidates = partitions(links, count, _POWERS)
    labels = min(candidates, key=partial(cut_cost, links))
    named = {
        f"{each.view}/{each.kind}": score
        for each, score in sorted(scores.items(), key=lambda item: item[1])
    }
    return Choice(space, n_links, Cut(graph, labels, evidence), named, candidates)


def count_images(samples: Array, shape: Shape) -> dict[int, float]:
    """The likeliest numbers of clusters, best first, without the final cut."""
    return _count_evidence(_spaces(complete_in_line(*working_copies(samples, shape))[1], None))


def _spaces(lineup: Lineup, only: str | None) -> list[Space]:
    donors = lineup.donors
    assert donors.shape
    has_colour = donors.atoms.shape[1] > donors.shape[0] * donors.shape[1]
    views = [only] if only else ["shape", "contrast", "texture", *["pixels"] * has_colour]
    # Contrast ignores lighting as it is, and a learned metric would bring that back.
    spaces = [Space(view, donors, learns=view != "contrast") for view in views]
    if lineup.references and (fine := [space for space in spaces if space.view in _FINE_VIEWS]):
        # Straightening undoes turns, but also makes classes more alike, so both are tried.
        straight = replace(donors, atoms=straightened(donors.atoms, donors.shape))
        spaces += [Space(s.view, straight, learns=s.learns, straightens=True) for s in fine]
    return spaces


def _count_evidence(spaces: list[Space]) -> dict[int, float]:
    """Count in the view that suits a guess, and again in the view that suits that count."""
    count, tried = max(len(spaces[0].trust) // _GUESSED_SIZE, 2), []
    while count > 1 and (space := _best(_view_scores(spaces, count))) not in tried:
        tried.append(space)
        evidence = count_scores(space.graph(_LINKS[1]))
        count = _best(evidence)
    return evidence


def _best(scores: dict[Key, float]) -> Key:
    return max(scores, key=scores.__getitem__)


def _view_scores(spaces: list[Space], count: int) -> dict[Space, float]:
    """-log(unexplained x leak) of a quick partition in each view."""
    if len(spaces) == 1:
        return {spaces[0]: 0.0}
    misses: dict[Space, float] = {}
    leaks: dict[Space, float] = {}
    for space in spaces:
        # Texture lies between shape and contrast, and costs the most.
        by_view = {each.view: miss for each, miss in misses.items()}
        if space.view == "texture" and by_view.get("contrast", 0) > _SKIP_TEXTURE * by_view.get(
            "shape", 1
        ):
            continue
        links = Links.of(space.sketch())
        (labels,) = partitions(links, max(count, 2), (_QUICK_POWER,))
        misses[space] = max(unexplained(space.points, labels), 1e-6)
        leaks[space] = mean_leak(links, labels)
    # A graph without a metric leaks less whatever its clusters are, so the best of those counts
    # as the worst of the others.
    worst = max((leaks[space] for space in leaks if space.learns), default=1)
    best = min((leaks[space] for space in leaks if not space.learns), default=1)
    return {
        space: (_SHAPE_BONUS if space.view == "shape" else 0)
        - float(np.log(miss * leaks[space] * (1 if space.learns else worst / best)))
        for space, miss in misses.items()
    }
