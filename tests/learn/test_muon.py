import numpy as np

from darkmap.learn.backend import keras, ops
from darkmap.learn.muon import Muon


def test_a_kernel_moves_along_its_gradient_with_the_singular_values_levelled(rng):
    left, _, right = np.linalg.svd(rng.normal(size=(54, 16)), full_matrices=False)
    gradient = np.float32(left * np.geomspace(1, 0.03, 16) @ right).reshape(3, 3, 3, 2, 16)
    kernel = keras.Variable(np.zeros_like(gradient))
    Muon(0.01).apply([ops.convert_to_tensor(gradient)], [kernel])
    step = -left.T @ kernel.numpy().reshape(54, 16) @ right.T
    assert step.diagonal().min() > 0.5 * step.diagonal().max() > 0
    np.testing.assert_allclose(step, np.diag(step.diagonal()), atol=1e-5)
