"""What a user brings, in the one form that commands work on."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from ssctv_cli.core.types import Array, Shape
from ssctv_cli.inputs.holes import Holes


@dataclass(frozen=True)
class Reading:
    """What the user said about the input; None lets the data decide."""

    shape: Shape | None = None
    holes: Holes = field(default_factory=Holes)
    variable: str | None = None
    samples: str | None = None  # "rows" or "columns"
    pixel_order: str | None = None  # "rows" or "columns"
    label_column: str | None = None


class Collection(ABC):
    names: list[str]
    samples: Array  # (n, h, w), (n, h, w, 3) or (n, d), with NaN where missing
    labels: Array | None  # its own truth: subfolder names, or a variable of the file
    missing_share: float
    notes: list[str]  # how it was read
    skipped: list[str]

    @abstractmethod
    def restored_names(self) -> list[str]: ...

    @abstractmethod
    def write_restored(self, restored: Array, folder: Path) -> None: ...

    @abstractmethod
    def damaged_names(self) -> list[str]: ...

    @abstractmethod
    def write_damaged(self, missing: Array, folder: Path) -> None:
        """Write copies with the holes `missing`, which has the working size."""
