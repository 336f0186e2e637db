"""Muon (Jordan et al. 2024) for convolutions. The one in Keras leaves all but matrices to Adam."""

from typing import Any

from darkmap.learn.backend import keras, ops

QUINTIC, ROUNDS = (3.4445, -4.7750, 2.0315), 5  # drives all singular values to near 1
UPDATE_RMS = 0.2  # in learning rates, as is usual for Adam, so that one rate serves both
FEWEST_FILTERS = 8


def orthogonalised(matrix: Any) -> Any:
    """Return a matrix with the same singular vectors, and singular values near 1."""
    if matrix.shape[0] < matrix.shape[1]:
        return ops.transpose(orthogonalised(ops.transpose(matrix)))
    matrix = matrix / (ops.norm(matrix) + 1e-12)
    # Each round starts from the matrix itself. Iterating its Gram matrix would be cheaper, but there rounding
    # makes small eigenvalues negative, and they diverge under TF32 and bfloat16.
    for _ in range(ROUNDS):
        gram = ops.matmul(ops.transpose(matrix), matrix)
        matrix = QUINTIC[0] * matrix + ops.matmul(
            matrix, QUINTIC[1] * gram + QUINTIC[2] * ops.matmul(gram, gram)
        )
    return matrix


class Muon(keras.optimizers.Adam):
    """Kernels step along their orthogonalised momentum. Biases and narrow output layers follow Adam."""

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if len(variable.shape) < 3 or variable.shape[-1] < FEWEST_FILTERS:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, self.beta_1 * momentum + gradient)
        ahead = ops.reshape(gradient + self.beta_1 * momentum, (-1, variable.shape[-1]))
        rate = ops.cast(learning_rate, variable.dtype) * UPDATE_RMS * max(ahead.shape) ** 0.5
        self.assign_sub(variable, rate * ops.reshape(orthogonalised(ahead), variable.shape))
