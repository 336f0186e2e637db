"""The observer's motion, as the matter around it predicts it."""

from dataclasses import replace

import numpy as np

from darkmap.fields.redshifts import shifted, unshifted
from darkmap.local.outer.reconstruction import Reconstructor
from darkmap.local.outer.sample import RedshiftSample

ROUNDS, GAIN = (
    4,
    1.3,
)  # a change of frame distorts the galaxies' field, which hides a part of it from the correction


def predicted_motion(
    reconstructor: Reconstructor, sample: RedshiftSample, observer: np.ndarray
) -> np.ndarray:
    """Return the observer's velocity in the frame in which the surveyed matter explains the bulk flow.

    `observer` is its known motion in the CMB frame, which is only used to take the redshifts out of that frame.
    What the matter beyond the survey adds is not predicted, and is most of the error.
    """
    at_home, motion = unshifted(sample.redshift, sample.direction @ observer), np.zeros(3)
    for _ in range(ROUNDS):
        found = reconstructor(replace(sample, redshift=shifted(at_home, sample.direction @ motion)))
        centre = slice(len(found.correction) // 3, -(len(found.correction) // 3))
        motion -= GAIN * found.correction[centre, centre, centre].mean(axis=(0, 1, 2))
    return motion
