"""The few lines with which a command that made a map ends."""

import numpy as np

from darkmap.local.query import Map

RADIUS = 2.0  # Mpc/h


def headline(found: Map) -> str:
    """Return what the map covers, and the mass of Virgo or, where there is none, of the highest peak."""
    reach = found.side / 2 - RADIUS
    by_peak = found.provenance.get("mock") or np.abs(found.group("Virgo")).max() > reach
    row = (
        found.mass(np.clip(found.peak, -reach, reach), RADIUS)
        if by_peak
        else found.group_mass("Virgo", RADIUS)
    ).iloc[0]
    name = "The highest peak" if by_peak else "Virgo"
    mass = f"{row['mass']:.2g} Msun/h"
    if "mass_median" in row:
        mass = (
            f"{row['mass_median']:.2g} Msun/h (68%: {row['mass_lower_68']:.2g} to {row['mass_upper_68']:.2g})"
        )
    return f"{found.describe()}\n{name}, at {row['distance']:.1f} Mpc/h, has {mass} within {RADIUS:g} Mpc/h."
