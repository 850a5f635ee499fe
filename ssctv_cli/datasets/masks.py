"""Moved to `datasets.damage`."""

from ssctv_cli.datasets.damage import PAPER_MAX_SIDE, Damage

__all__ = ["PAPER_MAX_SIDE", "Damage"]
