"""Whether a catalogue covers the sky. A part that it lacks would be mapped as a void."""

import numpy as np
from scipy.spatial import KDTree

from darkmap.errors import InputError
from darkmap.fields.frames import angles, off_plane, to_galactic
from darkmap.fields.shells import sight_lines
from darkmap.local.survey.observed import ObservedGalaxies

NSIDE = 16
# A hole is an empty circle of this radius in degrees, or of the larger one that should hold this many galaxies.
HOLE_RADIUS, HOLE_GALAXIES = 20.0, 30
MOST_EMPTY = 0.15  # of the sky outside the mask


def empty_sky(direction: np.ndarray, latitude: float) -> np.ndarray:
    """Return the directions of the pixels outside the mask that lie in a hole."""
    pixels = sight_lines(NSIDE)
    chord = max(2 * np.sin(np.radians(HOLE_RADIUS / 2)), 2 * np.sqrt(HOLE_GALAXIES / len(direction)))
    # A circle that is mostly masked is empty for a known reason.
    centres = pixels[off_plane(pixels, latitude + HOLE_RADIUS / 4)]
    holes = centres[KDTree(direction).query(centres)[0] > chord]
    pixels = pixels[off_plane(pixels, latitude)]
    return pixels[KDTree(holes).query(pixels)[0] < chord]


def require_whole_sky(observed: ObservedGalaxies, latitude: float, name: str, *, redshifts: bool) -> None:
    """Refuse a catalogue whose usable galaxies, or whose parent's, miss much of the sky outside the mask."""
    usable = observed.complete(redshifts=True) & np.isfinite(observed.magnitude)
    usable &= off_plane(observed.direction, latitude)
    kinds = {"a distance": observed.measured, "only a redshift": ~observed.measured & redshifts}
    for kind, rows in kinds.items():
        if (usable & rows).any():
            empty = empty_sky(observed.direction[usable & rows], latitude)
            if (share := len(empty) / off_plane(sight_lines(NSIDE), latitude).sum()) > MOST_EMPTY:
                glon, glat = angles(to_galactic(empty[np.argmax(empty @ empty.mean(axis=0))]))
                raise InputError(
                    f"{name} has no galaxy with a magnitude and {kind} in {share:.0%} of the sky outside the "
                    f"mask, as around (l, b) = ({glon:.0f}, {glat:.0f}), which would be mapped as a void. "
                    "If an export stopped at a row limit, repeat it without one; darkmap needs the whole sky."
                )
