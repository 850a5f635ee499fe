"""COIL-20, processed: 20 objects in 72 poses."""

import re

import numpy as np

from ssctv_cli.datasets.sources.source import Content, Files, Source, github, grey_images


def _coil(files: Files) -> Content:
    numbers = {name: [int(number) for number in re.findall(r"\d+", name)] for name in files}
    names = sorted(files, key=numbers.__getitem__)  # by object, then by pose
    return {
        "images": grey_images({name: files[name] for name in names}),
        "labels": np.array([numbers[name][0] for name in names], np.uint8),
    }


COIL20 = Source(
    title="COIL20",
    contents="1,440 views of 20 objects, 32x32",
    megabytes=13,
    credit="Nene, Nayar and Murase 1996, Columbia University. "
    "Cite them, and see the publisher's page for its terms.",
    downloads={
        "coil-20-proc.zip": [
            "https://www.cs.columbia.edu/CAVE/databases/SLAM_coil-20_coil-100/coil-20/"
            "coil-20-proc.zip",
            github(
                "BeiCunNan/Image_Classfiation_Coil20", "fdbbbc3cddad8a4ebb77517f3ca48b13b410f904"
            ),
        ]
    },
    members=r"obj\d+__\d+\.png",
    n_members=1440,
    decode=_coil,
    digest="75ff94c254b9ef00607ca5dff8ec78d9986ba92ea78f3727a2124df7915660e0",
    image_size=(32, 32),
)
