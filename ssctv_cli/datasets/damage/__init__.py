"""The damage that experiments do: where it falls, and what it leaves there."""

from ssctv_cli.datasets.damage.kinds import KINDS, Damage, damage_kind, spoil
from ssctv_cli.datasets.damage.patterns import PAPER_MAX_SIDE

__all__ = ["KINDS", "PAPER_MAX_SIDE", "Damage", "damage_kind", "spoil"]
