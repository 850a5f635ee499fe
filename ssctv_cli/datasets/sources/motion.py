"""The motion sets: sequences of point tracks, each track labelled with its motion."""

import numpy as np

from ssctv_cli.core.types import Array
from ssctv_cli.datasets.sources.source import Content, Files, Source, github, matlab

_ARTICULATED = ("arm", "articulated", "head", "kanatani3", "people", "two_cranes")
_TRAFFIC = ("cars", "truck", "kanatani")


def hopkins_category(sequence: str) -> str:
    """The kind of scene, by which the published tables group Hopkins 155."""
    if sequence.startswith(_ARTICULATED):
        return "Articulated"
    return "Traffic" if sequence.startswith(_TRAFFIC) else "Checkerboard"


def _hopkins(files: Files) -> Content:
    return _end_to_end(files, [matlab(raw, "x", "s") for raw in files.values()])


def _kt3d(files: Files) -> Content:
    clips = [matlab(raw, "Data")[0] for raw in files.values()]
    return _end_to_end(
        files, [[np.where(c["visibleSparse"], c["ySparse"], np.nan), c["GtLabel"]] for c in clips]
    )


def _end_to_end(files: Files, sequences: list[list[Array]]) -> Content:
    """Join sequences of (3, points, frames) homogeneous coordinates, and their labels."""
    tracks = [points[:2].transpose(1, 2, 0) for points, _ in sequences]
    return {
        "names": np.array([name.rpartition("_")[0] for name in files], "S"),
        "sizes": np.array([track.shape[:2] for track in tracks], "<i4"),
        "tracks": np.concatenate([track.ravel() for track in tracks]).astype("<f8"),
        "labels": np.concatenate([labels for _, labels in sequences]).astype(np.uint8),
    }


HOPKINS155 = Source(
    title="Hopkins 155",
    contents="155 sequences of tracks, 2 or 3 motions",
    megabytes=27,
    credit="Tron and Vidal 2007, Johns Hopkins University. "
    "Cite them, and see the publisher's page for its terms.",
    downloads={
        "Hopkins155.zip": [
            "http://www.vision.jhu.edu/data/fetchdata.php?id=1",
            github(
                "AlexWufan/Robust-Subspace-Segmentation-By-Low-Rank-Representation",
                "6ee4e123af2c847bfc58730b73647c39aab26e0a",
            ),
        ]
    },
    # The archive has two more, which the benchmark leaves out: "dancing" and a "Copy of ...".
    members=r"(?!dancing)\w[\w-]*_truth\.mat",
    n_members=155,
    decode=_hopkins,
    digest="1f6ff5f755741b89acef9f650342987521f0f715b5fd19915492cedda7ef44cb",
)
KT3DMOSEG = Source(
    title="KT3DMoSeg",
    contents="22 driving clips as tracks with gaps, 2 to 5 motions",
    megabytes=10,
    credit="Xu, Cheong and Li 2018, on footage from KITTI (Geiger et al.).",
    downloads={
        "KT3DMoSeg.zip": [
            github("alex-xun-xu/MultiViewMoSeg", "72779e13f5169955a3aeae19ad96a1c7bbaff804")
        ]
    },
    members=r"Seq\d+_[Cc]lip\d+_Tracks\.mat",
    n_members=22,
    decode=_kt3d,
    digest="b8edef928de830a56651772cb344b0206203342c932f0493c0c5f19167fef19b",
    half_frame=621,
)
