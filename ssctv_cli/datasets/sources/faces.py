"""The face sets."""

import numpy as np

from ssctv_cli.datasets.sources.source import (
    Content,
    Files,
    Source,
    flat_images,
    from_github,
    github,
    grey_images,
)


def _yale(files: Files) -> Content:
    subjects = [int(name[5:7]) for name in files]
    return {"images": grey_images(files), "labels": np.array(subjects, np.uint8)}


YALE_B = Source(
    title="Yale B",
    contents="2,432 faces of 38 people, 48x42",
    megabytes=58,
    credit="Georghiades, Belhumeur and Kriegman 2001; Lee, Ho and Kriegman 2005. "
    "For research use, with citation; do not redistribute.",
    downloads={
        "CroppedYale.zip": [
            "https://web.archive.org/web/20220127084451id_/"
            "http://vision.ucsd.edu/extyaleb/CroppedYaleBZip/CroppedYale.zip",
            github("Uranium2/recognition", "55008b5f2ab707eb7ae4464daa727d30b858d488"),
        ]
    },
    # The 18 ".bad" files are among a subject's 64; the "Ambient" image is not.
    members=r"yaleB\d\d_P00A[+-]\d{3}E[+-]\d\d\.pgm(\.bad)?",
    n_members=2432,
    decode=_yale,
    digest="e43c0f690fb40780f36a27ec04de5b0f26210fd90a3af158d070f2b154328454",
    image_size=(48, 42),
    groups=(10, 10, 10, 8),
)
ORL = Source(
    title="ORL",
    contents="400 faces of 40 people, 32x32",
    megabytes=0.4,
    credit="Samaria and Harter 1994, AT&T Laboratories Cambridge; cropped by Deng Cai.",
    downloads=from_github(
        "panji530/Deep-subspace-clustering-networks",
        "4aa83542b8832c2b4586a53aee2c351bc8faf5c0",
        "Data/ORL_32x32.mat",
    ),
    decode=flat_images(32, 32, fea="gnd"),
    digest="2c9e9a2db6146a761a8b50260ddf466dd2633c8a6e0b3a04fdcfc5bcd1c7e4be",
)
_ADAGAE = ("hyzhang98/AdaGAE", "6d04946060bacd41ee31eba5c124887bca44f369")
UMIST = Source(
    title="UMIST",
    contents="575 faces of 20 people who turn, 32x32",
    megabytes=0.6,
    credit="Graham and Allinson 1998.",
    downloads=from_github(*_ADAGAE, "data/UMIST.mat"),
    decode=flat_images(32, 32, X="Y"),
    digest="2689a8192628491779598bbf084a702203d5feae67de247f85da8bd66451a64b",
)
PIE = Source(
    title="PIE",
    contents="2,856 faces of 68 people, 32x32",
    megabytes=2.6,
    credit="Sim, Baker and Bsat 2003. Do not redistribute.",
    downloads=from_github(
        "jwyang/JULE.torch",
        "69bdfd82f9dfd431619a8ee25ac832da76a827e2",
        "matlab/approaches/nmf-deep/Deep-Semi-NMF-master/data/PIE_pose27.mat",
    ),
    decode=flat_images(32, 32, fea="gnd"),
    digest="d8ea956713d5c538230207f6969767f10e8087cae4ee8df2b80343663c102991",
)

_L2_GRAPH = ("XLearning-SCU/2017-TCYB-L2Graph", "55eb1c506bbdd443822dbab51eb06088dde11e06")
_AR_CREDIT = "Martinez and Benavente 1998; arranged by Peng et al. 2017. Do not redistribute."
_half_covered = flat_images(55, 40, NewTrain_DAT="trainlabels", NewTest_DAT="testlabels")
AR = Source(
    title="AR",
    contents="1,400 faces of 100 people, 55x40",
    megabytes=2.9,
    credit=_AR_CREDIT,
    downloads=from_github(*_L2_GRAPH, "SubspaceClustering/data/AR_55_40_permute.mat"),
    decode=flat_images(55, 40, DAT="labels"),
    digest="68f5a4635d5c86f781e4cd67c5d8326a1266be71a89f16dd9cdf089fc3795c09",
)
AR_SUNGLASSES = Source(
    title="AR sunglasses",
    contents="1,200 faces of 100 people, half in sunglasses, 55x40",
    megabytes=2.5,
    credit=_AR_CREDIT,
    downloads=from_github(*_L2_GRAPH, "SubspaceLearning/data/AR_glass_permute_600vs600.mat"),
    decode=_half_covered,
    digest="be794079705625738d1507757b93171eb21515d7055f81ecbd77daecc0da4f32",
)
AR_SCARF = Source(
    title="AR scarf",
    contents="1,200 faces of 100 people, half in scarves, 55x40",
    megabytes=2.5,
    credit=_AR_CREDIT,
    downloads=from_github(*_L2_GRAPH, "SubspaceLearning/data/AR_scarve_permute_600vs600.mat"),
    decode=_half_covered,
    digest="ec4882417b2319d279e9172dd7c9329e0d50951d79c84fefd53a8d54ab465182",
)
YALE_A = Source(
    title="Yale A",
    contents="165 faces of 15 people, 32x32",
    megabytes=0.2,
    credit="Belhumeur, Hespanha and Kriegman 1997.",
    downloads=from_github(
        "jundongl/scikit-feature",
        "48cffad4e88ff4b9d2f1c7baffb314d1b3303792",
        "skfeature/data/Yale.mat",
    ),
    decode=flat_images(32, 32, X="Y"),
    digest="9f5e80a3383e02a8bf6f7473e2b09de28dc4c843c4c1fce29808eec2e9f1aa7a",
)
JAFFE = Source(
    title="JAFFE",
    contents="213 faces of 10 people, 32x32",
    megabytes=1.7,
    credit="Lyons et al. 1998. Do not redistribute.",
    downloads=from_github(*_ADAGAE, "data/JAFFE.mat"),
    decode=flat_images(32, 32, by_rows=True, X="Y"),
    digest="979178ec89e09fbb1b3c8a0a90b28ae62d3bd09189efafed07a75d6f6555dbbd",
)
GEORGIA_TECH = Source(
    title="Georgia Tech",
    contents="750 faces of 50 people, 40x30",
    megabytes=0.8,
    credit="Nefian, Georgia Institute of Technology.",
    downloads=from_github(
        "zengsn/research",
        "8151f0233310e94ee26aeeab5eb2bb9ee3028264",
        "resources/2017-ieee-spac-proscrc/Lab0_Data/GT_40x30.mat",
    ),
    decode=flat_images(40, 30, inputData="inputLabel"),
    digest="3331ae4cd84ac5df66e6b211a0c5c631f2d828517cab4063a6ea65e79efb3979",
)
