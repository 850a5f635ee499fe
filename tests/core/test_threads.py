import numpy as np
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_info, threadpool_limits

from ssctv_cli import AutoSSC


def test_threads_change_no_result_and_leave_blas_as_it_was():
    images = load_digits().images[:700]
    images[np.random.default_rng(0).random(images.shape) < 0.2] = np.nan
    models = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            before = threadpool_info()
            models.append(AutoSSC(10).fit(images))
            assert threadpool_info()[: len(before)] == before
    np.testing.assert_array_equal(models[0].labels_, models[1].labels_)
