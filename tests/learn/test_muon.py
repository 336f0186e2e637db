import numpy as np
import pytest

from darkmap.learn.backend import keras, ops
from darkmap.learn.muon import Muon, orthogonalised


def test_a_kernel_moves_along_its_gradient_with_the_singular_values_levelled(rng):
    left, _, right = np.linalg.svd(rng.normal(size=(54, 16)), full_matrices=False)
    gradient = np.float32(left * np.geomspace(1, 0.03, 16) @ right).reshape(3, 3, 3, 2, 16)
    kernel = keras.Variable(np.zeros_like(gradient))
    Muon(0.01).apply([ops.convert_to_tensor(gradient)], [kernel])
    step = -left.T @ kernel.numpy().reshape(54, 16) @ right.T
    assert step.diagonal().min() > 0.5 * step.diagonal().max() > 0
    np.testing.assert_allclose(step, np.diag(step.diagonal()), atol=1e-5)


@pytest.mark.parametrize("bits", [10, 7], ids=["TF32", "bfloat16"])
@pytest.mark.parametrize("shape", [(432, 16), (1728, 64), (64, 512)])
def test_singular_values_stay_near_one_when_products_are_rounded(rng, monkeypatch, bits, shape):
    def rounded(matrix):
        fraction, exponent = np.frexp(ops.convert_to_numpy(matrix))
        return np.ldexp(np.round(fraction * 2 ** (bits + 1)) / 2 ** (bits + 1), exponent)

    def product(left, right):
        exact = rounded(left) @ rounded(right)
        return ops.convert_to_tensor(rounded(exact) if bits == 7 else exact)

    monkeypatch.setattr(ops, "matmul", product)
    left, _, right = np.linalg.svd(rng.normal(size=shape), full_matrices=False)
    values = np.geomspace(1, 1e-6, min(shape))  # gradients are nearly of low rank
    levelled = orthogonalised(ops.convert_to_tensor(np.float32(left * values @ right)))
    found = np.linalg.svd(ops.convert_to_numpy(levelled), compute_uv=False)
    assert found.max() < 1.3 and found[: np.sum(values > 0.01)].min() > 0.6
