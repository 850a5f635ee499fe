import numpy as np

from samples import read_labels, with_holes, write_images
from ssctv_cli import AutoSSC
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.datasets.catalog import load_images
from ssctv_cli.datasets.damage import Damage


def test_transparent_faces_give_the_classs_clusters(ssctv, real_data, tmp_path):
    data = load_images("yaleb", real_data)
    images, missing = data.images[640:1152], Damage(0.3).draw("faces", (512, 48, 42))
    ssctv(
        "cluster",
        write_images(tmp_path / "in", images, missing),
        "-k",
        8,
        "--out",
        tmp_path / "out",
    )
    labels = AutoSSC(8).fit_predict(with_holes(images, missing))
    np.testing.assert_array_equal(read_labels(tmp_path / "out"), labels)
    assert clustering_error(data.labels[640:1152], labels) < 0.8
