"""The compiled shuffle against NumPy's, since a seed must give the same result by either."""

import numpy as np
import pytest

from confregions.kernels.shuffles import shuffled


@pytest.mark.parametrize("shape", [(1,), (2,), (3,), (64,), (65,), (5, 7), (1000,)])
@pytest.mark.parametrize("dtype", [np.intp, np.bool_])
def test_the_draws_and_the_state_afterwards_are_numpys(shape, dtype):
    values = (np.arange(np.prod(shape)).reshape(shape) % 11).astype(dtype)
    ours, theirs = np.random.default_rng(1), np.random.default_rng(1)
    expected = theirs.permuted(np.broadcast_to(values, (21, *shape)), axis=-1)
    np.testing.assert_array_equal(shuffled(ours, values, 21), expected)
    assert ours.bit_generator.state == theirs.bit_generator.state
