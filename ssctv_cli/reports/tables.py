"""All the tables of a results folder."""

from pathlib import Path

import pandas as pd

from ssctv_cli.files.output import regenerated
from ssctv_cli.reports.image_tables import image_tables
from ssctv_cli.reports.motion_tables import motion_tables


def publish_tables(trials: pd.DataFrame, folder: Path) -> str:
    """Write each table in each format, and return them as text."""
    is_motion = trials["dataset"].str.fullmatch(r"hopkins155(_gross[\d.]+)?")
    tables = image_tables(trials[~is_motion]) + motion_tables(trials[is_motion])
    with regenerated(folder) as staging:
        for table in tables:
            table.save(staging)
    return "\n".join(table.text() for table in tables)
