"""Hopkins 155: point tracks of two or three motions."""

from io import BytesIO

import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError

from ssctv_cli.datasets.source import Content, Source

_ARTICULATED = ("arm", "articulated", "head", "kanatani3", "people", "two_cranes")
_TRAFFIC = ("cars", "truck", "kanatani")


def decode(files: dict[str, bytes]) -> Content:
    """All sequences end to end. A track is x and y of each frame in turn."""
    try:
        sequences = [loadmat(BytesIO(raw), variable_names=["x", "s"]) for raw in files.values()]
        tracks = [sequence["x"][:2].transpose(1, 2, 0) for sequence in sequences]
        labels = [sequence["s"].ravel() for sequence in sequences]
    except (MatReadError, KeyError) as error:
        raise ValueError("a sequence is damaged") from error
    return {
        "names": np.array([name.removesuffix("_truth.mat") for name in files], "S"),
        "sizes": np.array([track.shape[:2] for track in tracks], "<i4"),
        "tracks": np.concatenate([track.ravel() for track in tracks]).astype("<f8"),
        "labels": np.concatenate(labels).astype(np.uint8),
    }


def category(sequence: str) -> str:
    if sequence.startswith(_ARTICULATED):
        return "Articulated"
    return "Traffic" if sequence.startswith(_TRAFFIC) else "Checkerboard"


SOURCE = Source(
    title="Hopkins 155",
    credit="Tron and Vidal 2007, Johns Hopkins University. "
    "Cite them, and see the publisher's page for its terms.",
    archive="Hopkins155.zip",
    urls=(
        "http://www.vision.jhu.edu/data/fetchdata.php?id=1",
        "https://github.com/AlexWufan/Robust-Subspace-Segmentation-By-Low-Rank-Representation/"
        "archive/6ee4e123af2c847bfc58730b73647c39aab26e0a.zip",
    ),
    # The archive has two more, which the benchmark leaves out: "dancing" and a "Copy of ...".
    members=r"(?!dancing)\w[\w-]*_truth\.mat",
    n_members=155,
    decode=decode,
    digest="1f6ff5f755741b89acef9f650342987521f0f715b5fd19915492cedda7ef44cb",
)
