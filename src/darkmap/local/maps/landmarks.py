"""Named groups. Positions and distances are those of Kourkchi & Tully (2017, ApJ 843, 16)."""

import numpy as np

from darkmap.fields.frames import unit_vectors
from darkmap.fields.redshifts import cosmological_redshift

# Supergalactic longitude and latitude in degrees, and distance in Mpc; the best known first.
GROUPS = {
    "Virgo": (102.88, -2.30, 15.76),
    "Fornax": (262.69, -41.85, 18.09),
    "Ursa Major": (62.38, 4.14, 20.08),
    "Eridanus": (279.14, -43.46, 20.17),
    "Dorado": (234.20, -39.96, 17.69),
    "Cen A": (161.84, -7.14, 3.63),
    "M81": (41.07, 0.74, 3.65),
    "Canes II": (68.80, 5.30, 7.26),
    "Leo I": (93.71, -25.71, 10.70),
    "Coma I": (85.91, 0.69, 16.32),
    "M104": (126.66, -6.30, 11.31),
    "NGC 5846": (124.31, 31.74, 26.74),
    "M31": (336.04, 12.21, 0.75),
}

# The PGC number of each group's brightest galaxy, by which it is found in a catalogue.
BRIGHTEST = dict(
    zip(
        GROUPS,
        (41220, 13418, 37617, 13505, 14765, 46957, 28630, 39600, 32256, 39764, 42407, 53932, 2557),
        strict=True,
    )
)

# Where figures write the names of extended structures: SGX, SGY and SGZ in Mpc/h.
REGIONS = {"Local Void": (-2.5, -2.5, 10.0), "Local Sheet": (0.0, -5.0, 2.0)}


# Clusters of the outer level, with luminosity distances from Cosmicflows-3 (Tully et al. 2016). That of Norma, which
# it lacks, follows from the redshift of Woudt et al. (2008).
CLUSTERS = {
    "Coma": (89.63, 8.27, 96.4),
    "Perseus": (347.84, -14.22, 67.3),
    "Centaurus": (156.43, -11.24, 40.6),
    "Hydra": (139.41, -37.54, 54.2),
    "Norma": (188.01, 6.99, 67.0),
}


def cluster_positions(h: float) -> dict[str, np.ndarray]:
    """Return each cluster's comoving SGX, SGY and SGZ in Mpc/h."""
    return {
        name: unit_vectors(sgl, sgb) * distance * h / (1 + cosmological_redshift(np.array(distance * h)))
        for name, (sgl, sgb, distance) in CLUSTERS.items()
    }


def group_positions(h: float) -> dict[str, np.ndarray]:
    """Return each group's SGX, SGY and SGZ in Mpc/h."""
    return {name: unit_vectors(sgl, sgb) * distance * h for name, (sgl, sgb, distance) in GROUPS.items()}
