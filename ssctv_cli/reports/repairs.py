"""What was missing, found and repaired: for summary.json, the terminal and the page."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ssctv_cli.core.repair.full_size import Quality
from ssctv_cli.core.types import Array
from ssctv_cli.inputs.collection import Collection
from ssctv_cli.inputs.holes import Holes
from ssctv_cli.reports.gallery import Gallery

_EXAMPLES = 3


class Repairs:
    """The record of one collection's holes, filled in step by step."""

    def __init__(self, collection: Collection, holes: Holes) -> None:
        self.collection, self.holes = collection, holes
        self.wild = collection.wild_examples()
        self.found: float | None = None  # the share of unmarked damage, if it was searched for
        self.seems_damaged = False
        self.quality: Quality | None = None
        self.gallery: Gallery | None = None

    def look_for_damage(self, folder: Path, thoroughly: bool) -> None:
        """Find the damage that nothing marks, or only check whether there are signs of it."""
        if thoroughly:
            self.found = self.collection.find_holes(folder)
        else:
            self.seems_damaged = self.collection.seems_damaged()

    def run(self, folder: Path, restored: Array | None = None) -> None:
        """Repair the collection into `folder`, keeping pictures of it for the page."""
        self.gallery = Gallery(self.collection, folder, is_small=self.collection.is_small)
        self.quality = self.collection.repair(folder, self.gallery.add, restored)

    @contextmanager
    def in_background(self, folder: Path) -> Iterator[Callable[[Array], None]]:
        """Yield a function that starts `run` on known repairs, beside the rest of the block."""
        with ExitStack() as stack, ThreadPoolExecutor(1) as thread:
            running = []

            def start(restored: Array) -> None:
                stack.enter_context(threadpool_limits(1))  # BLAS stalls on a core that it shares
                running.append(thread.submit(self.run, folder, restored))

            yield start
            for work in running:
                work.result()

    def summary(self) -> dict[str, Any]:
        """This part of summary.json."""
        collection, names, quality = self.collection, self.collection.names, self.quality
        summary: dict[str, Any] = {"n_samples": len(names), "missing": collection.missing_share}
        if self.found is not None:
            summary["found"] = self.found
        if quality:
            has_holes = collection.missing_share or self.found  # wild values are not repaired
            summary |= {
                "expected_psnr": decibels(quality.expected_psnr) if has_holes else None,
                "no_donor": [names[i] for i in np.flatnonzero(quality.no_donor)],
                "unseen": {names[i]: int(n) for i, n in enumerate(quality.unseen) if n},
            }
        return summary | {
            "wild": list(self.wild),
            "skipped": collection.skipped,
            "reading": collection.notes,
        }

    def reading_lines(self) -> list[str]:
        """How the input was read."""
        share = self.collection.missing_share
        lines = [*self.collection.notes, f"Missing: {_percent(share)} of the values"]
        if self.holes.values and not share:
            lines.append("Note: no pixel has the value of --missing-value")
        if self.wild:
            value = str(next(iter(self.wild.values()))).removesuffix(".0")
            lines.append(
                f"Note: values far from all others, such as {value}, are in "
                f"{_examples(list(self.wild))}. Nothing is learnt from them; if they are holes, "
                f"give --missing-value={value}"
            )
        return lines

    def lines(self) -> list[str]:
        """What was found, how good the repairs are, and which of them are guesses."""
        summary, lines = self.summary(), []
        if self.found is not None:
            lines.append(f"Found unmarked damage in {_percent(self.found)} of the values")
        if (psnr := summary.get("expected_psnr")) is not None:
            lines.append(f"Repaired; expect about {psnr:.1f} dB (PSNR) in the holes")
        elif self.quality and not (summary["missing"] or self.found):
            lines.append(
                "There are no holes, so the samples were written unchanged. Mark damage with "
                "--mask or --missing-value, or have it sought with --find-holes"
            )
        if lone := summary.get("no_donor"):
            lines.append(
                f"Note: {len(lone)} sample(s) had no good donor, and were filled from their own "
                f"surroundings: {_examples(lone)}"
            )
        if unseen := summary.get("unseen"):
            lines.append(
                f"Note: {sum(unseen.values()):,} missing pixel(s) are guesses, since no other "
                f"sample shows them: in {_examples(list(unseen))}"
            )
        if self.seems_damaged:
            lines.append("Note: there are signs of damage that nothing marks; try --find-holes")
        return lines


def decibels(psnr: float | None) -> float | None:
    """A PSNR as JSON can hold it."""
    return None if psnr is None or np.isnan(psnr) else round(float(psnr), 1)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or not share else "under 0.1%"


def _examples(names: list[str]) -> str:
    more = len(names) - _EXAMPLES
    return ", ".join(names[:_EXAMPLES]) + f" and {more} more" * (more > 0)
