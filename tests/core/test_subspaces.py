import pytest

from samples import subspaces
from ssctv_cli.core.subspaces import subspace_basis


@pytest.mark.parametrize("noise", [0, 0.05])
@pytest.mark.parametrize("dim", [1, 4])
def test_subspace_dimension(dim, noise):
    assert subspace_basis(subspaces((60,), dim, noise=noise)[0]).shape == (dim, 30)
