"""All the tables of a results folder."""

from pathlib import Path

import pandas as pd

from ssctv_cli.reports.image_tables import image_tables


def publish_tables(trials: pd.DataFrame, folder: Path) -> str:
    """Write each table in each format, and return them as text."""
    tables = image_tables(trials)
    for table in tables:
        table.save(folder)
    return "\n".join(table.text() for table in tables)
