"""Moved to `reports.experiments.write`."""

from pathlib import Path

import pandas as pd

from ssctv_cli.files.output import staged_results
from ssctv_cli.reports.experiments.write import write_reports


def publish_tables(trials: pd.DataFrame, folder: Path) -> str:
    absent = {"damage": "blocks", "entry": None, "swept": None, "value": None, "tuned": None}
    absent |= dict.fromkeys(["nmi", "ari", "ssim"], float("nan"))
    trials = trials.assign(**{key: absent[key] for key in absent if key not in trials})
    with staged_results(folder, "table", keep_edits=True) as staging:
        return write_reports(trials, staging)
