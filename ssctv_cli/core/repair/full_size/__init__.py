"""Repair a set of images at their own sizes, and say how good the repairs are.

`stream` shrinks the images to drafts, `matching` finds each one's donors, `rounds` improves the
drafts by the `recipes` that do best on `probes`, and `tiles` brings them back to full size.
"""

from ssctv_cli.core.repair.full_size.arrays import complete_array, repair_array, repair_from
from ssctv_cli.core.repair.full_size.images import repair_images
from ssctv_cli.core.repair.full_size.quality import Quality
from ssctv_cli.core.repair.full_size.stream import Damaged

__all__ = ["Damaged", "Quality", "complete_array", "repair_array", "repair_from", "repair_images"]
