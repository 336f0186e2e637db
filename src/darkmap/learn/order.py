"""The order in which a training meets its samples."""

from functools import lru_cache

import numpy as np

from darkmap.seeds import stream


class SampleOrder:
    """Batches of `size` out of `count` samples. Each lap through them all is shuffled anew."""

    def __init__(self, count: int, size: int, seed: int) -> None:
        self.count, self.size = count, size
        self._lap = lru_cache(4)(lambda lap: stream(seed, "order", lap).permutation(count))

    def __call__(self, step: int) -> np.ndarray:
        """Return the samples of one step."""
        places = (divmod(sample, self.count) for sample in range(step * self.size, (step + 1) * self.size))
        return np.array([self._lap(lap)[place] for lap, place in places])
