"""SSC-Auto's fit. The commands use it as it is, and `AutoSSC` adds scikit-learn's interface."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

from ssctv_cli.core.auto.choice import Choice, choose
from ssctv_cli.core.auto.views import VIEWS
from ssctv_cli.core.graphs.spectral import Cut
from ssctv_cli.core.repair.alignment import complete_in_line
from ssctv_cli.core.repair.full_size import repair_array
from ssctv_cli.core.repair.pyramid import working_copies
from ssctv_cli.core.types import Array, Expression, Shape
from ssctv_cli.errors import InputError
from ssctv_cli.estimators.checks import check_choice
from ssctv_cli.estimators.finding import with_found_holes
from ssctv_cli.estimators.pipeline import Pipeline, Restore

MAX_VALUES = 2**30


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

    def _with_holes(self, rows: Array, image_shape: tuple[int, ...] | None) -> Array:
        return with_found_holes(rows, image_shape) if self.find_holes else rows

    def _cluster(
        self, samples: Array, shape: Shape | None, restore: Restore
    ) -> tuple[Expression, Cut]:
        only = None if self.view == "auto" else self.view
        if shape is None and only not in (None, "pixels"):
            raise InputError(f"view={only!r} needs images: give image_shape")
        filled, self._lineup = complete_in_line(*working_copies(samples, shape))
        if filled.shape != samples.shape:  # only of small images is the completion the repair
            filled = self._layout.rows(repair_array(self._layout.images(samples))[0])
        restore(filled)
        choice = choose(self._lineup, self.n_clusters, only)
        self._choice: Choice | None = choice
        self.view_, self.graph_ = choice.space.view, choice.space.kind
        self.graph_scores_ = choice.scores
        return Expression(choice.space.representation(), filled), choice.cut

    def _single(self, sample: Array, shape: Shape | None) -> tuple[Expression, Cut]:
        self._choice, self.view_, self.graph_, self.graph_scores_ = None, "pixels", "plain", {}
        return super()._single(sample, shape)

    def _confidence(self, cut: Cut) -> Array:
        return self._choice.confidence() if self._choice else super()._confidence(cut)
