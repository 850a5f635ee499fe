"""SSC-Auto's fit. The commands use it as it is, and `AutoSSC` adds scikit-learn's interface."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ssctv_cli.core.auto.choice import Choice, choose
from ssctv_cli.core.auto.vectors import VectorChoice
from ssctv_cli.core.auto.views import VIEWS
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.repair.alignment import complete_in_line
from ssctv_cli.core.repair.pyramid import working_samples, working_size
from ssctv_cli.core.repair.repairing import repair
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.samples import SampleSet
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_choice, check_count
from ssctv_cli.estimators.pipeline import Pipeline, without_wild_values

MAX_VALUES = 2**30


@dataclass
class _LaterRepair:
    """Many fits are only for the labels, and should not wait for a repair."""

    samples: Array

    @cached_property
    def result(self) -> Repair:
        return repair(SampleSet(self.samples))


@dataclass(eq=False, repr=False)
class AutoPipeline(Pipeline):
    """`AutoSSC` describes the parameters."""

    n_clusters: int | None = None
    _: KW_ONLY
    view: str = "auto"
    find_holes: bool = False
    image_shape: tuple[int, ...] | None = None
    random_state: Any = 0

    def check_parameters(self) -> None:
        """Refuse an unknown view."""
        check_choice("view", self.view, ["auto", *VIEWS])
        check_choice("find_holes", self.find_holes, [False, True])

    def check_size(self, n_samples: int, n_features: int) -> None:
        """Refuse by the number of values, since no matrix of all pairs is made."""
        if n_samples * n_features > MAX_VALUES:
            raise InputError(
                f"AutoSSC takes at most {MAX_VALUES:,} values, and {n_samples:,} x {n_features:,} "
                f"would need about {32 * n_samples * n_features / 2**30:.0f} GiB of memory; "
                "shrink the images, or fit on a part and predict the rest"
            )

    def _prepared(self, given: Array) -> Array:
        self._repair = _LaterRepair(given.copy())
        if given.ndim == 2 or given.shape[1:3] == working_size(*given.shape[1:3]):
            return given
        return working_samples(without_wild_values(given))

    @property
    def restored_(self) -> Array:
        """The input as `ssctv repair` repairs it. That is done when it is first asked for."""
        return np.reshape(np.asarray(self._repair.result.restored), self.holes_.shape)

    def _cluster(self, samples: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        only = None if self.view == "auto" else self.view
        if shape is None and only not in (None, "pixels"):
            raise InputError(f"view={only!r} needs images: give image_shape")
        choice: Choice | VectorChoice
        if shape is None:
            choice = VectorChoice(samples, self.n_clusters)
            filled, self.graph_ = choice.filled, choice.kind
        else:
            filled, self._lineup = complete_in_line(samples, shape)
            choice = choose(self._lineup, self.n_clusters, only)
            self.graph_ = choice.space.kind
        check_count(choice.cut.scores)
        self._choice: Choice | VectorChoice | None = choice
        self.view_ = choice.space.view
        self.graph_scores_ = choice.scores
        return Expression(choice.space.representation(), filled), choice.cut

    def _fitted_bases(self) -> list[Array] | None:
        choice = getattr(self, "_choice", None)
        if not (isinstance(choice, VectorChoice) and (bases := choice.bases())):
            return None
        first = np.unique(self.labels_[self._originals], return_index=True)[1]
        return [bases[k] for k in choice.cut.labels[first]]

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        self._choice, self.view_, self.graph_, self.graph_scores_ = None, "pixels", "plain", {}
        return super()._single(sample, shape)

    def _confidence(self, cut: Cut) -> Array:
        return self._choice.confidence() if self._choice else super()._confidence(cut)
