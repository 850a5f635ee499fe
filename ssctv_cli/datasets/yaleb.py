"""Extended Yale B, cropped: 38 subjects under 64 lights."""

import numpy as np

from ssctv_cli.datasets.source import Content, Source, decode_images


def decode(files: dict[str, bytes]) -> Content:
    subjects = [int(name[5:7]) for name in files]
    return {"images": decode_images(files), "labels": np.array(subjects, np.uint8)}


SOURCE = Source(
    title="Yale B",
    credit="Georghiades, Belhumeur and Kriegman 2001; Lee, Ho and Kriegman 2005. "
    "For research use, with citation; do not redistribute.",
    archive="CroppedYale.zip",
    urls=(
        "https://web.archive.org/web/20220127084451id_/"
        "http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/CroppedYale.zip",
        "https://github.com/Uranium2/recognition/archive/"
        "55008b5f2ab707eb7ae4464daa727d30b858d488.zip",
    ),
    # The 18 ".bad" files are among a subject's 64; the "Ambient" image is not.
    members=r"yaleB\d\d_P00A[+-]\d{3}E[+-]\d\d\.pgm(\.bad)?",
    n_members=2432,
    decode=decode,
    digest="e43c0f690fb40780f36a27ec04de5b0f26210fd90a3af158d070f2b154328454",
    image_size=(48, 42),
    groups=(10, 10, 10, 8),
)
