"""The paper's damage: square holes, until a share `spa` of all pixels is missing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ssctv_cli.core.jit import kernel
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.seeds import stream
from ssctv_cli.errors import InputError
from ssctv_cli.files.saved_arrays import load_arrays, save_arrays

PAPER_MAX_SIDE = 10


@dataclass(frozen=True)
class Damage:
    spa: float
    seed: int = 0
    per_image: bool = False  # every image reaches `spa`, not just the set
    max_side: int = PAPER_MAX_SIDE

    def __str__(self) -> str:
        side = f"_side{self.max_side}" * (self.max_side != PAPER_MAX_SIDE)
        return f"spa{100 * self.spa:.10g}_seed{self.seed}{side}{'_per-image' * self.per_image}"

    def draw(self, name: str, shape: tuple[int, ...]) -> Array:
        """The (n, h, w) mask of the set called `name`; True is missing."""
        missing, rng = np.zeros(shape[:3], bool), stream("mask", name, self)
        for part in np.split(missing, len(missing)) if self.per_image else [missing]:
            wanted = int(np.ceil(round(self.spa * part.size, 6)))
            while wanted > 0:
                wanted = _punch(part, rng.random((wanted // 64 + 64, 4)), self.max_side, wanted)
        return missing

    def path(self, name: str, data_dir: Path) -> Path:
        return data_dir / "masks" / f"{name}_{self}.npz"

    def mask(self, name: str, shape: tuple[int, ...], data_dir: Path) -> Array:
        """The stored mask, which is drawn and stored first if it is absent."""
        path = self.path(name, data_dir)
        if not path.exists():
            save_arrays(path, missing=self.draw(name, shape))
        remedy = "delete it to have it drawn again"
        missing = load_arrays(path, ["missing"], remedy)["missing"]
        if missing.shape != shape[:3]:
            raise InputError(
                f"{path} is for {missing.shape} images, not {shape[:3]}; {remedy}, "
                "or give these images another name or data folder"
            )
        return missing.astype(bool)


@kernel
def _punch(missing: Array, draws: Array, max_side: int, wanted: int) -> int:
    """A draw picks an image, a side and a place inside it. Return the pixels still wanted."""
    n, height, width = missing.shape
    for t in range(len(draws)):
        image, side = int(draws[t, 0] * n), 1 + int(draws[t, 1] * min(max_side, height, width))
        top, left = int(draws[t, 2] * (height - side + 1)), int(draws[t, 3] * (width - side + 1))
        for y in range(top, top + side):
            for x in range(left, left + side):
                wanted -= not missing[image, y, x]
                missing[image, y, x] = True
        if wanted <= 0:
            break
    return wanted
