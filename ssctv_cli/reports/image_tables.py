"""Moved to `reports.titles`."""

from ssctv_cli.reports.titles import dataset_title as title
from ssctv_cli.reports.titles import method_title as label

__all__ = ["label", "title"]
