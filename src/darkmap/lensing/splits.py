"""Random splits of the lines of sight, the same in every class and for every classifier."""

import numpy as np

from darkmap.errors import InputError
from darkmap.seeds import stream

FEWEST_TRAINING_GROUPS = 2


def held_out(groups: np.ndarray, share: float, seed: int, repeat: int) -> np.ndarray:
    """Return whether each line of sight is held out. `groups` numbers those that share a box, which stay together.

    Successive repeats hold out different groups until too few are left, and then draw again.
    """
    count = groups.max() + 1
    held = max(round(share * count), 1)
    if count - held < FEWEST_TRAINING_GROUPS:
        raise InputError(
            f"There are {count} lines of sight or boxes to split, which leaves fewer than {FEWEST_TRAINING_GROUPS} "
            "for training. Give more, or lower lensing.test."
        )
    lap, turn = divmod(repeat, count // held)
    return np.isin(groups, stream(seed, "splits", lap).permutation(count)[turn * held : (turn + 1) * held])


def folds(groups: np.ndarray, most: int) -> list[np.ndarray]:
    """Divide training samples by whole groups, for validation. Each mask holds one part out."""
    ranks = np.unique(groups, return_inverse=True)[1]
    return [ranks % most == fold for fold in range(min(most, int(ranks.max()) + 1))]
