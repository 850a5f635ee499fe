"""The USPS handwritten digits' training set."""

import gzip
from io import BytesIO

import numpy as np

from ssctv_cli.datasets.source import Content, Source


def decode(files: dict[str, bytes]) -> Content:
    ((name, raw),) = files.items()
    table = np.loadtxt(BytesIO(gzip.decompress(raw) if name.endswith(".gz") else raw), ndmin=2)
    images = (table[:, 1:].reshape(-1, 16, 16) + 1) / 2  # so that the background is zero
    return {"images": images.astype("<f4"), "labels": table[:, 0].astype(np.uint8)}


SOURCE = Source(
    title="USPS",
    credit="Hull 1994; Le Cun et al. 1990; hosted by Hastie, Tibshirani and Friedman. "
    "Cite them, and see the host's page for its terms.",
    archive="zip.train.gz",
    urls=(
        "https://hastie.su.domains/ElemStatLearn/datasets/zip.train.gz",
        "https://raw.githubusercontent.com/tdhock/cs570-spring-2022/"
        "b324e8add2899076fd4ffaaa0a51ebf2a1b72429/data/zip.train.gz",
    ),
    members=r"zip\.train(\.gz)?",
    n_members=1,
    decode=decode,
    digest="a33aa33660048762349eada5f6d90934bc3608ef2e13b6f6a01611ce04c6d12c",
    per_class=100,
)
