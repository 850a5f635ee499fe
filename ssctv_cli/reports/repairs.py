"""What was missing, found and repaired: for summary.json, the terminal and the page."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ssctv_cli.core.repair.quality import Quality
from ssctv_cli.core.repair.whole import Repair
from ssctv_cli.core.types import Array
from ssctv_cli.errors import listing
from ssctv_cli.inputs.collection import Collection

_LISTED_COLUMNS = 20


@dataclass
class Search:
    """What came of looking for damage that nothing marks."""

    found: float | None = None  # its share of the values, if it was searched for
    notes: list[str] = field(default_factory=list)
    seems_damaged: bool = False  # by a quick look, if it was not


@dataclass
class Repairs:
    """One collection's holes, and their repair if there was one."""

    collection: Collection
    search: Search
    result: Repair | None

    @cached_property
    def summary(self) -> dict[str, Any]:
        """This part of summary.json."""
        collection = self.collection
        summary: dict[str, Any] = {
            "n_samples": len(collection.names),
            "missing": collection.missing_share,
        }
        if self.search.found is not None:
            summary["found"] = self.search.found
        if self.result:
            summary |= self._expected(self.result, self.result.quality)
        return summary | {
            "wild": list(collection.wild_examples),
            "skipped": collection.skipped,
            "reading": collection.notes,
        }

    def _expected(self, result: Repair, quality: Quality) -> dict[str, Any]:
        collection, names = self.collection, self.collection.names
        bands = collection.band_names or list(map(str, range(len(quality.scales))))
        by_band = zip(bands, quality.band_rmse, quality.missing.sum(axis=0), strict=False)

        def named(chosen: Array) -> list[str]:
            return [names[index] for index in np.flatnonzero(chosen)]

        return {
            "expected_psnr": decibels(quality.expected_psnr),
            "peak": quality.peak,
            "expected_rmse": _rounded(quality.expected_rmse),
            "expected_rmse_by_band": {band: _rounded(e) for band, e, lacks in by_band if lacks},
            "no_donor": named(quality.no_donor),
            "unseen": {names[i]: int(n) for i, n in enumerate(quality.unseen) if n},
            "interpolated": named(quality.blank & ~quality.averaged),
            "averaged": named(quality.averaged),
            "empty_bands": [bands[band] for band in np.flatnonzero(result.empty)],
            "rim": result.rim,
        }

    def reading_lines(self) -> list[str]:
        """How the input was read."""
        return reading_lines(self.collection)

    def lines(self) -> list[str]:
        """What was found, how good the repairs are, and which of them are guesses."""
        lines, notes = [], list(self.search.notes)
        if self.search.found is not None:
            lines.append(f"Found unmarked damage in {_percent(self.search.found)} of the values")
        if self.result:
            lines += self._error_lines(self.result.quality)
            notes += self._guesses()
        if self.search.seems_damaged:
            notes.append("there are signs of damage that nothing marks; try --find-holes")
        return lines + [f"Note: {note}" for note in notes]

    def _error_lines(self, quality: Quality) -> list[str]:
        summary, is_table = self.summary, self.collection.samples.ndim == 2
        if not quality.missing.any():
            if summary["empty_bands"]:
                return []
            return [
                "There are no holes, so the samples were written unchanged. Mark damage with "
                "--mask or --missing-value, or have it sought with --find-holes"
            ]
        if summary["expected_psnr"] is None:
            return ["Repaired, but too little is seen to measure how well"]
        by_band = [f"{name}: {error:g}" for name, error in summary["expected_rmse_by_band"].items()]
        if is_table and len(by_band) <= _LISTED_COLUMNS:
            return ["Repaired; expect errors (RMSE) of about", *(f"  {line}" for line in by_band)]
        lines = [
            f"Repaired; expect about {summary['expected_psnr']:.1f} dB (PSNR, with a peak of "
            f"{quality.peak:.4g}) in the holes: an error (RMSE) of {summary['expected_rmse']:g}"
        ]
        if self.collection.band_names and len(by_band) > 1:
            lines.append(f"  By {'column' if is_table else 'band'}: {listing(by_band, 8)}")
        return lines

    def _guesses(self) -> list[str]:
        summary, notes = self.summary, []
        if rim := summary["rim"]:
            notes.append(
                f"the damage reaches about {rim} pixel(s) past the holes, and nothing was learnt "
                f"from those pixels. To repair them too, give --grow {rim}"
            )
        for key, what in {
            "no_donor": "had no good donor, and were filled from their own surroundings",
            "interpolated": "show nothing, and follow from their neighbours in time or order",
            "averaged": "show nothing, and are a mere average of the others",
        }.items():
            if names := summary[key]:
                notes.append(f"{len(names)} sample(s) {what}: {listing(names, 3)}")
        if unseen := summary["unseen"]:
            notes.append(
                f"{sum(unseen.values()):,} missing pixel(s) are guesses, since no other "
                f"sample shows them: in {listing(list(unseen), 3)}"
            )
        if empty := summary["empty_bands"]:
            kind = "column" if self.collection.samples.ndim == 2 else "band"
            notes.append(
                f"{len(empty)} {kind}(s) have no value, and stay empty: {listing(empty, 3)}"
            )
        return notes


def reading_lines(collection: Collection) -> list[str]:
    """How the input was read."""
    share, wild = collection.missing_share, collection.wild_examples
    lines = [*collection.notes, f"Missing: {_percent(share)} of the values"]
    if collection.holes.values and not share:
        lines.append("Note: no pixel has the value of --missing-value")
    if wild:
        value = str(next(iter(wild.values()))).removesuffix(".0")
        lines.append(
            f"Note: values far from all others, such as {value}, are in {listing(list(wild), 3)}. "
            f"Nothing is learnt from them; if they are holes, give --missing-value={value}"
        )
    return lines


def decibels(psnr: float | None) -> float | None:
    """A PSNR as JSON can hold it."""
    return None if psnr is None or np.isnan(psnr) else round(float(psnr), 1)


def _rounded(error: float | None) -> float | None:
    return None if error is None or np.isnan(error) else float(f"{error:.3g}")


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 or not share else "under 0.1%"
