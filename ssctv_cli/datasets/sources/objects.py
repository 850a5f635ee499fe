"""The sets of objects, garments and handwriting."""

import re
from io import BytesIO

import numpy as np

from ssctv_cli.datasets.sources.source import (
    Content,
    Files,
    Source,
    flat_images,
    from_github,
    github,
    grey_images,
    unpacked,
)

_IDX_FILES = ("t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz")
_IDX_MEMBERS = r"t10k-(images[-.]idx3|labels[-.]idx1)-ubyte(\.gz)?"


def _usps(files: Files) -> Content:
    (raw,) = files.values()
    table = np.loadtxt(BytesIO(unpacked(raw)), ndmin=2)
    images = (table[:, 1:].reshape(-1, 16, 16) + 1) / 2  # so that the background is zero
    return {"images": images.astype("<f4"), "labels": table[:, 0].astype(np.uint8)}


def _idx(files: Files) -> Content:
    images, labels = map(unpacked, files.values())
    return {
        "images": np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28),
        "labels": np.frombuffer(labels, np.uint8, offset=8),
    }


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
USPS = Source(
    title="USPS",
    contents="7,291 digits, 16x16",
    megabytes=1.8,
    credit="Hull 1994; Le Cun et al. 1990; hosted by Hastie, Tibshirani and Friedman. "
    "Cite them, and see the host's page for its terms.",
    downloads={
        "zip.train.gz": [
            "https://hastie.su.domains/ElemStatLearn/datasets/zip.train.gz",
            github(
                "tdhock/cs570-spring-2022",
                "b324e8add2899076fd4ffaaa0a51ebf2a1b72429",
                "data/zip.train.gz",
            ),
        ]
    },
    members=r"zip\.train(\.gz)?",
    decode=_usps,
    digest="a33aa33660048762349eada5f6d90934bc3608ef2e13b6f6a01611ce04c6d12c",
    per_class=100,
)
MNIST = Source(
    title="MNIST",
    contents="10,000 digits (the test set), 28x28",
    megabytes=1.7,
    credit="LeCun, Cortes and Burges.",
    downloads={
        name: [f"https://ossci-datasets.s3.amazonaws.com/mnist/{name}"] for name in _IDX_FILES
    },
    members=_IDX_MEMBERS,
    n_members=2,
    decode=_idx,
    digest="c3f9adf9c66efb572b1f9326c3a511b45910c7173b97be66ceceeeeaef6b802b",
)
_ZALANDO = ("zalandoresearch/fashion-mnist", "b2617bb6d3ffa2e429640350f613e3291e10b141")
FASHION = Source(
    title="Fashion-MNIST",
    contents="10,000 garments of 10 kinds (the test set), 28x28",
    megabytes=4.4,
    credit="Xiao, Rasul and Vollgraf 2017, Zalando Research.",
    # The publisher's names are MNIST's, so a mirror that holds both needs the prefix.
    downloads={
        f"fashion-{name}": [github(*_ZALANDO, f"data/fashion/{name}")] for name in _IDX_FILES
    },
    members=f"(fashion-)?{_IDX_MEMBERS}",
    n_members=2,
    decode=_idx,
    digest="9f1ec356a747bfe4ebab3cfb722d3694c9ca737e2570f6f90cf31d7b6fd689d4",
)
ALPHADIGITS = Source(
    title="Alphadigits",
    contents="1,404 binary digits and capitals of 36 kinds, 20x16",
    megabytes=0.1,
    credit="Lucas, the Algoval system.",
    downloads=from_github(
        "ma-xu/L21FS", "b9d4e8eb7f6d7b5ccc62f9e638bdaef798b62e5e", "data/binaryalphadigs.mat"
    ),
    decode=flat_images(20, 16, fea="gnd"),
    digest="62789232ed12f5d1d6bbbbab849ba1b98497e3a7fd488307770a17984b73292e",
)
